"""Tests that a statement makes from shared examples, a macro or another file's function."""

import pytest

from tests.changes.weakened.edits import ALTERED, LOSS, QUIET, compared, edited, outcome, project

RSPEC = project(
    "spec/a_spec.rb",
    {
        "spec/support/refusals.rb": """
            RSpec.shared_examples "a refusal" do |n|
              it("refuses") { expect { take(n) }.to raise_error(Short) }
            end
            """,
        "spec/a_spec.rb": """
            RSpec.describe "take" do
              it_behaves_like "a refusal", 70
              it_behaves_like "a refusal", 80
            end
            """,
    },
)
MACRO = project(
    "tests/a.rs",
    {
        "tests/a.rs": """
            macro_rules! refuses {
                ($name:ident, $n:expr) => {
                    #[test]
                    fn $name() { assert!(take($n).is_err()); }
                };
            }
            refuses!(some, 70);
            refuses!(many, 80);
            """
    },
)
CONTRACT = project(
    "test/a.test.ts",
    {
        "test/refusals.ts": """
            export function refuses(n) {
              it("refuses", () => { expect(() => take(n)).toThrow() })
            }
            """,
        "test/a.test.ts": """
            import { refuses } from "./refusals"
            refuses(70)
            refuses(80)
            """,
    },
)
PROJECTS = pytest.mark.parametrize("files", [RSPEC, MACRO, CONTRACT], ids=["rb", "rs", "ts"])


def line_with(text, files):
    return next(line for own in files.values() for line in own.splitlines(True) if text in line)


@PROJECTS
def test_dropping_one_is_a_loss(files):
    assert outcome(files, edited(files, line_with("70", files), "")) == LOSS


@PROJECTS
def test_its_value_may_not_be_replaced(files):
    assert outcome(files, edited(files, "70", "75")) == ALTERED


@PROJECTS
def test_they_may_be_reordered_and_added_to(files):
    first, second = line_with("70", files), line_with("80", files)
    third = first.replace("70", "90").replace("some", "all")
    assert outcome(files, edited(files, first + second, second + third + first)) == QUIET


def test_they_may_be_written_out():
    loop = '[70, 80].each { |n| it("refuses") { expect { take(n) }.to raise_error(Short) } }\n'
    assert (
        outcome(RSPEC, edited(RSPEC, line_with("70", RSPEC) + line_with("80", RSPEC), loop))
        == QUIET
    )


def test_a_macro_that_makes_no_test_may_go():
    files = edited(MACRO, "refuses!(some", "thread_local!(static N: u8 = 3);\nrefuses!(some")
    assert outcome(files, MACRO) == QUIET


def test_a_plain_value_that_is_replaced_in_its_table_is_an_altered_input():
    text = "@parametrize('n', [0, 5])\ndef test_a(n):\n    assert refuses(n)\n"
    files = project("test_a.py", {"test_a.py": text})
    (edit,) = compared(files, edited(files, "[0,", "[-1,")).edits["LAW-stock"]
    assert (edit.before, edit.after, edit.is_made_up_for) == ("0", "-1", False)
