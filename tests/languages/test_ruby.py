import pytest

from evidence_ladder.languages.table import RUBY
from tests.languages.reading import by_name, read, symbols, those, with_body

FILE = "spec/stock_spec.rb"


def test_examples_are_named_as_rspec_prints_them():
    text = """
        RSpec.describe Shop::Stock, "#take" do
          before { it_is_set_up }
          context "with #{count} left" do
            it('takes one') { check }
            it { is_expected.to be_valid }
          end
          [1, 2].each { |n| specify "takes #{n}" do check end }
        end
        shared_examples "a store" do
          it "stores" do check end
        end
        """
    assert {name: test.collected for name, test in by_name(FILE, text).items()} == {
        "Shop::Stock#take/with * left/takes one": True,
        "Shop::Stock#take/with * left/*": True,
        "Shop::Stock#take/takes *": True,
        "*/stores": False,
    }


def test_comments_and_metadata_go_to_what_they_are_on():
    source = read(
        FILE,
        """
        # @law LAW-file
        require "stock"

        # LAW-group
        describe Stock, :integration do
          # LAW-a: holds
          it "takes", law: "LAW-b", slow: false do
            check # inside
          end
        end
        """,
    )
    (test,) = source.tests
    assert (source.header, test.scopes[0].notes) == (("@law LAW-file",), ("LAW-group",))
    assert (test.notes, test.span) == (("LAW-a: holds", "inside"), range(6, 10))
    assert test.tags == ("integration", "law", "LAW-b")


def test_minitest_and_rails_tests_are_methods_of_their_class():
    text = """
        module Shop
          class StockTest < ActiveSupport::TestCase
            def setup; end
            def test_takes_one; assert take(1); end
            test "refuses too many" do assert_raises(Empty) { take(9) } end
          end
        end
        """
    assert {name: test.expects_error for name, test in by_name(FILE, text).items()} == {
        "Shop/StockTest/test_takes_one": False,
        "Shop/StockTest/test_refuses_too_many": True,
    }


def test_skipped_and_pending_examples_are_disabled():
    text = """
        xit "a" do check end
        it "b"
        it "c", :pending do check end
        it "d", skip: windows? do check end
        xdescribe("e") { it("f") { check } }
        """
    assert those("disabled", FILE, text) == ["a", "b", "c", "e/f"]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("expect { take(9) }.to raise_error(Empty)", True),
        ("expect do\ntake(9)\nend.to raise_error Empty, /none/", True),
        ("expect { take(9) }.to change(log, :size).and raise_error(Empty)", True),
        ("_ { take(9) }.must_raise Empty", True),
        ("begin\ntake(9)\nflunk\nrescue Empty\nend", True),
        ("expect { take(1) }.not_to raise_error", False),
        ("allow(db).to receive(:save).and_raise(Empty)", False),
        ("expect { raise Empty }.to raise_error(Empty)", False),
    ],
)
def test_expecting_an_error_is_seen(body, expected):
    assert with_body("rb", body).expects_error is expected


def test_a_symbol_may_be_named_with_or_without_the_modules_around_its_class():
    text = """
        module Shop
          class Stock
            LIMIT = 9
            def self.take(n) = n
            class << self
              def empty?; end
            end
          end
        end
        """
    members = {"": [(2, 8)], ".LIMIT": [(3, 3)], ".take": [(4, 4)], ".empty?": [(6, 6)]}
    assert symbols("lib/stock.rb", text) == {
        "Shop": [(1, 9)],
        **{
            f"{owner}{name}": lines
            for owner in ("Shop.Stock", "Stock")
            for name, lines in members.items()
        },
    }


def test_a_new_test_goes_where_rspec_loads_it():
    assert (
        RUBY.test_file("gem/lib/shop/stock.rb", "tests", "integration")
        == "gem/spec/integration/stock_spec.rb"
    )
