"""An edit of one token is reported, whatever else its assertion holds."""

import pytest

from tests.changes.weakened.edits import QUIET, edited, outcome, project

PYTHON = project(
    "test_a.py",
    {
        "test_a.py": """
            def test_versions():
                assert version() < (19, 2, "post1")
                assert floor() < ceiling()
                assert word() in text()
                assert compare(a, b) != 0

            def test_abstract():
                with pytest.raises(TypeError, match="no method" if OLD else "no such method"):
                    Abstract()

            def test_link():
                link = parse("<a>").with_attribute("href", "/foo")
                assert link.attribute("href") == "/foo"
                assert Box(1).size == 1
                assert backwards([1, 2, 3]) == [3, 2, 1]
                assert link.title is None
                check_cookies(visit("/echo"))

            def check_cookies(page):
                assert page.cookies[0] == "Echo"
                assert page.cookies[1] == "Root"

            def test_order():
                first, second = Url("a"), Url("a")
                assert first >= second

            def test_handlers():
                on_open, on_message = Mock(), Mock()
                connect(on_open, on_message)
                on_open.assert_called()
                on_message.assert_called_with("Hello")

            @pytest.mark.parametrize(("name", "shown"), [("a.txt", "a.txt"), ("é", "e")])
            def test_names(name, shown):
                with send(name) as response:
                    assert response.name == shown

            @pytest.mark.parametrize(("name", "bits"), [("arm", 32), ("amd", 64)])
            def test_binaries(name, bits):
                path = FOLDER / f"hello-{name}"
                with path.open() as file:
                    assert read(file).bits == bits
        """
    },
)
GO = project(
    "a_test.go",
    {
        "a_test.go": """
            package a

            func TestList(t *testing.T) {
                found, err := List(0)
                require.NoError(t, err)
                assert.Nil(t, found)
            }
        """
    },
)


@pytest.mark.parametrize(
    ("files", "old", "new"),
    [
        (PYTHON, "version() <", "version() >"),
        (PYTHON, "floor() < ceiling()", "ceiling() < floor()"),
        (PYTHON, "word() in text()", "text() in word()"),
        (PYTHON, "!= 0", "!= 1"),
        (PYTHON, "TypeError", "KeyError"),
        (PYTHON, '.attribute("href")', '.attribute("src")'),
        (PYTHON, "Box(1)", "Box(2)"),
        (PYTHON, '"arm"', '"x86"'),
        (PYTHON, "[3, 2, 1]", "[3, 2, 2]"),
        (PYTHON, "is None", "== 0"),
        (PYTHON, "cookies[0]", "cookies[1]"),
        (PYTHON, "first >=", "first <="),
        (PYTHON, "on_open.assert_called()", "pass"),
        (PYTHON, '"a.txt")', '"b.txt")'),
        (GO, "NoError", "Error"),
    ],
)
def test_it_is_reported(files, old, new):
    assert outcome(files, edited(files, old, new)) != QUIET


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("floor() < ceiling()", "ceiling() > floor()"),
        ("assert word() in text()", "self.assertIn(word(), text())"),
        ("compare(a, b) != 0", "0 != compare(a, b)"),
    ],
)
def test_the_sides_may_trade_places_where_the_claim_stays(old, new):
    assert outcome(PYTHON, edited(PYTHON, old, new)) == QUIET
