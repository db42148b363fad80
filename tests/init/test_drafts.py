"""The laws that `init` and `suggest --laws` draft."""

import re

import pytest

from evidence_ladder.init.drafts.laws import draft_laws
from evidence_ladder.repo.worktree import WorkTree

STOCK = """
    def label(name):
        return name.title()

    class Stock:
        def open(self, amount):
            if amount < 0:
                raise KeyError(amount)

        def reserve(self, amount):
            if amount > 5:
                raise ValueError("there is not enough stock")
"""
TESTS = """
    import pytest
    from stock import Stock, label

    def test_label():
        assert label("a") == "A"

    def test_refuses_an_oversell():
        stock = Stock()
        with pytest.raises(ValueError):
            stock.reserve(9)
        stock.open(1)

    def test_reserves():
        assert Stock().reserve(1) is None
"""
PYTHON = {"stock.py": STOCK, "test_stock.py": TESTS}
THROUGH_A_HELPER = {
    "src/add.ts": "import {same} from './same'\nexport function add(a) {\n  return same(a)\n}",
    "src/same.ts": "export function same(a, b) {\n  throw new Error('no')\n}",
    "src/add.test.ts": """
        import {add} from './add'
        describe('add', () => {
          it(`refuses ${what}`, () => { expect(() => add(1, 2)).toThrow() })
        })
    """,
}
GO = {
    "go.mod": "module shop",
    "stock.go": 'package shop\nfunc Take(n int) error {\n\treturn errors.New("no")\n}\n',
    "stock_test.go": """
        package shop
        func TestRefuses(t *testing.T) {
            if err := Take(1); err == nil {
                t.Fatal("no error")
            }
        }
    """,
}
JAVA = {
    "src/main/java/a/Stock.java": """
        package a;
        class Stock {
          void take(int n) {
            throw new IllegalArgumentException();
          }
        }
    """,
    "src/test/java/a/StockTest.java": """
        package a;
        class StockTest {
          @Test void refuses() {
            assertThrows(IllegalArgumentException.class, () -> new Stock().take(1));
          }
        }
    """,
}
RUST = {
    "Cargo.toml": "",
    "src/lib.rs": """
        pub fn take(n: u32) {
            panic!("no");
        }
        #[cfg(test)]
        mod tests {
            use super::*;
            #[test]
            #[should_panic]
            fn refuses() { take(1); }
        }
    """,
}
RUBY = {
    "lib/stock.rb": "module Stock\n  def self.take(n)\n    raise ArgumentError\n  end\nend\n",
    "spec/stock_spec.rb": """
        require "stock"
        RSpec.describe Stock do
          it "refuses" do
            expect { Stock.take(1) }.to raise_error(ArgumentError)
          end
        end
    """,
}
VIEW = {
    "views.py": "def delete_order(request):\n    return Response(status=403)\n",
    "test_orders.py": """
        def test_delete_order_needs_a_login(client):
            assert client.delete("/orders/1").status_code == 403
    """,
}
A_ROUTE = {
    "views.py": VIEW["views.py"],
    "api.py": "def api_order(request):\n    return Response(status=403)\n",
    "test_api.py": """
        def test_delete_order(client):
            assert client.delete(reverse("shop:api_order", args=[1])).status_code == 403
    """,
}
A_URLS_FILE = {
    **A_ROUTE,
    "urls.py": 'import views\nurls = [path("o/", views.delete_order, name="api_order")]',
}
AN_ADDRESS = {
    "web.py": '@app.post("/<shop>/orders/<int:id>")\ndef pay(shop, id):\n    abort(403)\n',
    "test_web.py": 'def test_guest(app):\n    assert app.post(f"/a/orders/{1}").status_code == 403',
}
A_MESSAGE = {
    "forms.py": 'def clean(name):\n    raise ValidationError(\n        "This name is taken")\n',
    "test_pages.py": 'def test_twice(app):\n    assert "This name is taken" in app.post().text',
}


def drafts(project, files):
    for path, text in files.items():
        project.write(path, text)
    return draft_laws(WorkTree(project.root))


@pytest.mark.parametrize(
    ("files", "code", "test"),
    [
        (PYTHON, "stock.py::Stock.reserve", "test_stock.py::test_refuses_an_oversell"),
        (THROUGH_A_HELPER, "src/add.ts::add", "src/add.test.ts::add::refuses *"),
        (GO, "stock.go::Take", "stock_test.go::TestRefuses"),
        (JAVA, "src/main/java/a/Stock.java::Stock.take", "StockTest.java::StockTest::refuses"),
        (RUST, "src/lib.rs::take", "src/lib.rs::tests::refuses"),
        (RUBY, "lib/stock.rb::Stock.take", "spec/stock_spec.rb::Stock::refuses"),
        (VIEW, "views.py::delete_order", "test_orders.py::test_delete_order_needs_a_login"),
        (A_ROUTE, "api.py::api_order", "test_api.py::test_delete_order"),
        (A_URLS_FILE, "views.py::delete_order", "test_api.py::test_delete_order"),
        (AN_ADDRESS, "web.py::pay", "test_web.py::test_guest"),
        (A_MESSAGE, "forms.py::clean", "test_pages.py::test_twice"),
    ],
    ids=[
        "python",
        "typescript",
        "go",
        "java",
        "rust",
        "ruby",
        "a status",
        "a route",
        "urls.py",
        "URL",
        "text",
    ],
)
def test_a_draft_is_a_function_whose_refusal_a_test_expects(project, files, code, test):
    draft = drafts(project, files)[0]
    assert draft.files == [code]
    assert draft.tests[0].endswith(test)


GUARD = "if request.user != self.owner:\n        raise PermissionDenied"


@pytest.mark.parametrize(
    ("body", "test", "id", "statement"),
    [
        (GUARD, "it_rejects_strangers", "strangers", "rejects strangers"),
        (GUARD, "should_throw_on_a_guest", "guest", "must throw on a guest"),
        (GUARD, "does_not_charge_guests", "does-not-charge", "does not charge guests"),
        ("raise KeyError", "bad_card_raises_at_once", "bad-card", "refuses this case: bad card"),
        (GUARD, "pay_bill_non_owner", "non-owner", "refuses when request.user is not owner"),
        (
            "raise KeyError('the card has expired')",
            "a",
            "card-expired",
            'refuses with "the card has expired"',
        ),
        (
            "raise KeyError",
            "pay_bill_unknown_card",
            "unknown-card",
            "refuses this case: unknown card",
        ),
    ],
)
def test_a_draft_says_what_is_refused(project, body, test, id, statement):
    tests = (
        f"from bills import *\ndef test_{test}():\n    with raises(Exception):\n        pay_bill()"
    )
    files = {"bills.py": f"def pay_bill():\n    {body}\n", "test_bills.py": tests}
    (draft,) = drafts(project, files)
    assert (draft.id, draft.statement) == (f"LAW-pay-bill-{id}", f"pay_bill {statement}")


A_VIEW_CLASS = {
    "views.py": """
        class EditOrderView(UserPassesTestMixin, UpdateView):
            def test_func(self):
                return self.request.user.is_staff

            def form_valid(self, form):
                return super().form_valid(form)
    """,
    "test_views.py": """
        def test_edit_order_as_a_guest(client):
            assert client.get(URL).status_code == 403
    """,
}


def test_a_view_whose_handler_refuses_nothing_is_drafted_with_its_whole_class(project):
    (draft,) = drafts(project, A_VIEW_CLASS)
    assert draft.files == ["views.py::EditOrderView"]
    assert draft.statement == "EditOrderView refuses a request without permission (403)"
    assert draft.id == "LAW-edit-order-permission"


def test_a_class_and_its_method_give_one_draft(project):
    view = """
        class CartItem(View):
            def get(self, request):
                return self.page()

            def post(self, request):
                abort(400)
    """
    test = "def test_cart_item_{0}(client):\n    assert client.{0}(URL).status_code == 400\n"
    files = {"views.py": view, "test_views.py": test.format("get") + test.format("post")}
    assert [draft.files for draft in drafts(project, files)] == [["views.py::CartItem"]]


def test_a_draft_names_the_error_that_only_its_test_knows(project):
    test = "from api import *\ndef test_to_case():\n    with raises(HTTPError):\n        to_case()"
    files = {"api.py": "def to_case():\n    get().raise_for_status()\n", "test_api.py": test}
    (draft,) = drafts(project, files)
    assert (draft.id, draft.statement) == ("LAW-to-case", "to_case refuses with HTTPError")


def test_code_that_runs_only_in_a_child_process_gives_no_draft(project):
    """No coverage report would show that it ran."""
    test = """
        import subprocess
        def test_twice():
            assert "This name is taken" in subprocess.getoutput("shop add a")
    """
    assert drafts(project, {**A_MESSAGE, "test_pages.py": test}) == []


def test_other_tested_functions_come_after_those_that_refuse(project):
    found = drafts(project, PYTHON)
    assert [draft.files for draft in found] == [["stock.py::Stock.reserve"], ["stock.py::label"]]


@pytest.mark.parametrize("start", ["import selenium", "@skipIf(CI, 'slow')"])
def test_a_test_that_may_not_run_gives_no_draft(project, start):
    test = (
        f"{start}\ndef test_delete_order(client):\n    assert client.delete('/').status_code == 403"
    )
    assert drafts(project, {**VIEW, "test_orders.py": test}) == []


def test_there_are_ten_at_most_and_those_with_the_most_bug_fixes_come_first(project):
    numbers = range(12)
    code = "".join(f"def f{n}():\n    raise ValueError({n})\n\n\n" for n in numbers)
    tests = "".join(
        f"def test_{n}():\n    with raises(ValueError):\n        f{n}()\n" for n in numbers
    )
    project.write("a.py", code)
    project.write("test_a.py", f"from a import *\nfrom pytest import raises\n{tests}")
    project.commit()
    for old, subject in [("(11)", "Fix it"), ("(7)", "fix: a"), ("(7, 0)", "Bug"), ("(3)", "Tidy")]:
        project.edit("a.py", old, old.replace(")", ", 0)"))
        project.commit(subject)
    found = drafts(project, {})
    assert len({draft.id for draft in found}) == 10
    assert [(draft.files[0], draft.fixes) for draft in found[:3]] == [
        ("a.py::f7", 2),
        ("a.py::f11", 1),
        ("a.py::f0", 0),
    ]


def test_from_init_to_a_verdict_by_the_commands_that_it_gives(project):
    """Drafts alone are no pass, and a draft that is kept is judged."""
    drafts(project, {**PYTHON, "requirements.txt": "pytest\npytest-cov"})
    said = project.cli("init").out
    assert re.findall(r"^ +evidence-ladder (\w+)$", said, re.MULTILINE) == ["run", "check"]
    assert project.cli("check").status == 2
    assert project.cli("suggest", "--laws").out.partition("\n")[2] in project.read("laws.yaml")
    project.write("laws.yaml", re.sub(r"(?m)^  # (?=LAW|  )", "  ", project.read("laws.yaml")))
    assert project.cli("run").status == 0
    verdict = project.cli("check", "--format", "json").json
    assert (verdict["verdict"], verdict["laws"][0]["id"]) == ("pass", "LAW-stock-reserve-oversell")
    assert project.cli("suggest", "--laws", "--format", "json").json["drafts"] == []


def test_the_example_law_of_an_earlier_init_is_no_pass(project):
    project.write("junit.xml", '<testsuite><testcase name="a"/></testsuite>')
    project.write("laws.yaml", "reports: {junit: junit.xml}\nlaws: {LAW-example: {severity: S3}}")
    ran = project.cli("check")
    assert (ran.status, "only the example law" in ran.err) == (2, True)
