"""An error that is expected with a plain `try`, in place of `assertRaises`."""

import pytest

from tests.languages.reading import with_body

EXPECTED = [
    ("js", "try { take(9); fail('no') } catch (e) { expect(e.message).toBe('x') }"),
    (
        "js",
        "try { await take(9); expect.unreachable() } catch (e) { expect(e).toBeInstanceOf(Short) }",
    ),
    ("js", "try { await take(9); expect.fail('x') } catch (e) { expect(e).toBeInstanceOf(Short) }"),
    ("js", "try { await take(9); assert.fail('x') } catch (e) { assert.equal(e.code, 3) }"),
    ("js", "try { await take(9); assert(false) } catch (e) { assert.equal(e.code, 3) }"),
    ("js", "try { await take(9); t.fail() } catch (e) { t.pass() }"),
    ("js", "try { take(9); done(new Error('no')) } catch (e) { done() }"),
    ("js", "try { take(9); done.fail() } catch (e) { done() }"),
    ("js", "expect.assertions(1); try { take(9) } catch (e) { expect(e).toBeInstanceOf(Short) }"),
    ("js", "expect.hasAssertions(); try { take(9) } catch (e) { expect(e).toBeInstanceOf(Short) }"),
    (
        "js",
        "let error; try { take(9) } catch (e) { error = e } expect(error).toBeInstanceOf(Short)",
    ),
    ("js", "let error; try { take(9) } catch (e) { error = e } expect(error.message).toBe('x')"),
    ("js", "let error; try { take(9) } catch (e) { error = e } expect(error).toBeDefined()"),
    (
        "js",
        "let error = null; try { take(9) } catch (e) { error = e } expect(error).not.toBeNull()",
    ),
    ("js", "let threw = false; try { take(9) } catch { threw = true } expect(threw).toBe(true)"),
    ("js", "let threw = false; try { take(9) } catch { threw = true } assert(threw)"),
    ("js", "let ok = true; try { take(9) } catch { ok = false } expect(ok).toBe(false)"),
    ("js", "let ok = false; try { take(9); ok = true } catch { } expect(ok).toBe(false)"),
    ("js", "try { take(9) } catch (e) { expect(e.code).toBe(1); return } throw new Error('no')"),
    ("js", "try { take(9) } catch (e) { return } assert.fail('no')"),
    ("js", "const e = await take(9).catch(e => e); expect(e).toBeInstanceOf(Short)"),
    ("js", "await take(9).then(() => { throw new Error('no') }, e => expect(e.code).toBe(1))"),
    ("js", "return take(9).then(() => assert.fail('no')).catch(e => expect(e.code).toBe(1))"),
    ("py", "try:\n    take(9)\nexcept Short:\n    return\npytest.fail('no')"),
    ("py", "try:\n    take(9)\nexcept Short:\n    pass\nelse:\n    raise AssertionError('no')"),
    ("py", "try:\n    take(9)\n    raise AssertionError('no')\nexcept Short:\n    pass"),
    ("py", "raised = False\ntry:\n    take(9)\nexcept Short:\n    raised = True\nassert raised"),
    (
        "py",
        "err = None\ntry:\n    take(9)\nexcept Short as e:\n    err = e\nassert err is not None",
    ),
    ("java", "try { take(9); fail(); } catch (Short e) { }"),
    ("java", "try { take(9); throw new AssertionError(); } catch (Short e) { }"),
    ("java", "try { take(9); } catch (Short e) { return; } fail();"),
    ("java", "Exception c = null; try { take(9); } catch (Short e) { c = e; } assertNotNull(c);"),
    (
        "java",
        "Throwable t = catchThrowable(() -> take(9)); assertThat(t).isInstanceOf(Short.class);",
    ),
    ("java", "try { take(9); failBecauseExceptionWasNotThrown(Short.class); } catch (Short e) { }"),
    ("rb", "begin\n take(9)\n fail 'no'\nrescue Short => e\n expect(e.code).to eq 1\nend"),
    ("rb", "begin\n take(9)\n flunk\nrescue Short\nend"),
    (
        "rb",
        "err = nil\nbegin\n take(9)\nrescue Short => e\n err = e\nend\nexpect(err).to be_a(Short)",
    ),
]
NOT_EXPECTED = [
    ("js", "try { take(9) } catch (e) { expect(e).toBeInstanceOf(Short) }"),
    ("js", "let error; try { take(9) } catch (e) { error = e } expect(error).toBeUndefined()"),
    ("js", "let error = null; try { take(9) } catch (e) { error = e } expect(error).toBe(null)"),
    ("js", "let threw = false; try { take(9) } catch { threw = true } expect(threw).toBe(false)"),
    ("js", "let ok = true; try { take(9) } catch { ok = false } expect(ok).toBe(true)"),
    ("js", "try { take(1); expect(left()).toBe(1) } catch (e) { throw e }"),
    ("js", "try { take(1) } catch (e) { fail(e) } expect(left()).toBe(1)"),
    ("py", "err = None\ntry:\n    take(9)\nexcept Short as e:\n    err = e\nassert err is None"),
    ("py", "try:\n    import foo\nexcept ImportError:\n    foo = None\nassert take(foo) == 1"),
    ("py", "try:\n    n = take(9)\nexcept Short:\n    n = 0\nassert n == 3"),
]


@pytest.mark.parametrize(("ending", "body"), EXPECTED)
def test_a_test_that_fails_unless_the_error_comes_expects_it(ending, body):
    test = with_body(ending, body)
    assert (test.expects_error, test.hollow) == (True, False)


@pytest.mark.parametrize(("ending", "body"), NOT_EXPECTED)
def test_one_that_passes_without_the_error_does_not(ending, body):
    assert not with_body(ending, body).expects_error


@pytest.mark.parametrize(
    ("ending", "body"),
    [
        ("go", "_, err := Take(9)\nassert.NotNil(t, err)"),
        ("go", "if err := Take(9); status.Code(err) != codes.NotFound { t.Fail() }"),
        ("rs", "assert_eq!(take(9).err(), Some(Short));"),
        (
            "rs",
            "macro_rules! refused { ($n:expr) => { assert!(take($n).is_err()) } }\nrefused!(9);",
        ),
        ("java", "assertThatCode(() -> take(9)).isInstanceOf(Short.class);"),
    ],
)
def test_an_error_may_be_expected_with_a_general_matcher(ending, body):
    assert with_body(ending, body).expects_error


@pytest.mark.parametrize(
    ("ending", "body"),
    [
        ("go", "Expect(F(1))"),
        ("java", "Mockito.verify(m);"),
        ("js", "await expect(f(1)).rejects"),
        ("java", "var softly = new SoftAssertions();\nsoftly.assertThat(f(1)).isEqualTo(3);"),
    ],
)
def test_half_of_an_assertion_is_hollow(ending, body):
    assert with_body(ending, body).hollow


@pytest.mark.parametrize(
    ("ending", "body", "is_refusal"),
    [
        ("py", "self.assertContains(reply, 'no', status_code=403)", True),
        ("py", "assert reply.status == '403 FORBIDDEN'", True),
        ("py", "assert 400 <= reply.status_code < 500", True),
        ("py", "assert reply.is_client_error", True),
        ("py", "assert not reply.is_client_error", False),
        ("py", "assert retry(Response(status_code=403)) == 2", False),
        ("rb", "expect(response).to be_forbidden", True),
        ("rb", "expect(response).not_to be_forbidden", False),
        ("rb", "assert last_response.unauthorized?", True),
        ("rb", "refute last_response.unauthorized?", False),
        ("rb", "is_expected.to respond_with(403)", True),
        ("go", 'e.GET("/").Expect().Status(http.StatusForbidden)', True),
        ("go", 'e.GET("/").Expect().Status(http.StatusOK)', False),
        ("rs", "reply.assert_status_forbidden();", True),
    ],
)
def test_a_refusal_may_be_expected_by_its_name(ending, body, is_refusal):
    assert with_body(ending, body).expects_error is is_refusal
