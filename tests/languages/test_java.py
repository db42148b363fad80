import pytest

from evidence_ladder.model.laws import Level
from tests.languages.reading import by_name, read, those

FILE = "StockTest.java"


def with_body(body, annotation="@Test"):
    return read(FILE, f"class A {{ {annotation} void a() {{ {body} }} }}").tests[0]


def test_nested_classes_display_names_and_comments_are_read():
    source = read(
        FILE,
        """
        // @law LAW-file
        package shop;

        /** LAW-class */
        @DisplayName("The " + "stock")
        class StockTest {
            @BeforeEach void testData() {} // on the set-up

            @Nested class Reserve {
                /**
                 * LAW-a: holds
                 */
                @ParameterizedTest(name = "{0}")
                // among the annotations
                @DisplayName(value = "refuses \\"six\\"")
                void refuses(int qty) { check(qty); }

                @org.junit.Test public void other() { check(); }
            }
        }
        """,
    )
    refuses, other = source.tests
    assert source.header == ("@law LAW-file",)
    assert [(scope.name, scope.title, scope.notes) for scope in refuses.scopes] == [
        ("StockTest", "The stock", ("LAW-class",)),
        ("Reserve", None, ()),
    ]
    assert (refuses.name, refuses.title) == ("refuses", 'refuses "six"')
    assert (refuses.line, refuses.span) == (16, range(10, 17))
    assert (refuses.notes, other.notes) == (("LAW-a: holds", "among the annotations"), ())


def test_tests_of_an_abstract_class_or_an_interface_run_only_through_heirs():
    text = """
        abstract class Base<T> { @Test void a() {} @Test abstract void b(); }
        interface Contract { @Test default void c() {} }
        class StockTest extends shop.Base<shop.Stock> implements Contract { @Test void d() {} }
        """
    assert {name: test.collected for name, test in by_name(FILE, text).items()} == {
        "Base/a": False,
        "Contract/c": False,
        "StockTest/d": True,
    }
    assert [way[-1].bases for way in read(FILE, text).classes] == [("shop.Base", "Contract")]


def test_junit_3_tests_are_known_by_name():
    text = "class A extends TestCase { public void testA() {} private void testData() {} }"
    assert list(by_name(FILE, text)) == ["A/testA"]


def test_a_test_is_disabled_by_its_own_annotation_or_its_class_s():
    text = """
        class A {
            @Test @Disabled("later") void a() {}
            @Test(enabled = false) void b() {}
            @Test @DisabledOnOs(WINDOWS) void c() {}
        }
        @Ignore class B { @Test void a() {} }
        """
    assert those("disabled", FILE, text) == ["A/a", "A/b", "B/a"]


@pytest.mark.parametrize(
    ("body", "hollow"),
    [
        ("", True),
        ("int stock = 1;", True),
        ("assert true;", True),
        ("Assertions.assertEquals(2, 1 + 1);", True),
        ("assertThat(1).isEqualTo(1);", True),
        ("assertThat(1, is(1));", True),
        ("reserve();", False),
        ("new Stock(1);", False),
        ("assert stock > 0;", False),
        ("assertStock(3);", False),
        ("assertThat(1).isEqualTo(stock);", False),
        ("assertThat(stock).isEqualTo(1);", False),
    ],
)
def test_a_test_that_checks_nothing_is_hollow(body, hollow):
    """An empty test is told from a real one."""
    assert with_body(body).hollow is hollow


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("assertThrows(E.class, () -> f());", True),
        ("assertThatThrownBy(this::f).isInstanceOf(E.class);", True),
        ("assertThatIllegalStateException().isThrownBy(this::f);", True),
        ("thrown.expect(E.class); f();", True),
        ("try { f(); fail(); } catch (E e) {}", True),
        ("try { f(); } catch (E e) { fail(); }", False),
        ("assertDoesNotThrow(() -> f());", False),
        ("assertThatNoException().isThrownBy(this::f);", False),
        ("when(db.save()).thenThrow(new E());", False),
    ],
)
def test_expecting_an_error_is_seen(body, expected):
    assert with_body(body).expects_error is expected


def test_junit_4_expects_an_error_in_the_annotation():
    assert with_body("f();", "@Test(timeout = 1, expected = E.class)").expects_error
    assert not with_body("f();", "@Test(timeout = 1)").expects_error


@pytest.mark.parametrize(
    "body",
    [
        "switch (a) { case Box _, shop.Bag _ -> f(); case final Crate c -> f(); }",
        "if (a instanceof shop.Box(int size)) f();",
        "class B { void f(String @Nullable ... names) {} }",
    ],
)
def test_recent_java_is_read_even_where_the_grammar_lags(body):
    assert with_body(body).name == "a"


def test_tags_are_read_from_the_test_and_its_classes():
    text = """
        @Tag("integration") class A {
            @Test @Tags({@Tag("LAW-a"), @Tag("slow")}) @Category(Smoke.class) void a() {}
        }
        """
    assert read(FILE, text).tests[0].tags == ("integration", "LAW-a", "slow", "Smoke")


def test_the_names_that_failsafe_runs_are_l2():
    names = ["TillIT", "ITTill", "TillITCase", "TillTest", "AUDIT", "ITEMTest"]
    assert [name for name in names if read(f"a/{name}.java", "").level is Level.L2] == names[:3]
