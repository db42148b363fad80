"""What a reviewer is shown of a touched law."""

GUARDS = """\
    if amount < 0:
        raise ValueError("negative")
    if amount > stock:
        raise ValueError("too much")
"""
TAKE = "def take(stock, amount):\n{}    return stock - amount\n"


def test_a_function_that_gives_most_of_its_body_to_a_helper_is_not_the_new_one(project):
    project.write("laws.yaml", "laws:\n  LAW-a: {severity: S1, files: [stock.py]}\n")
    project.write("stock.py", TAKE.format(GUARDS))
    base = project.commit()
    helper = f"\ndef check(stock, amount):\n{GUARDS}"
    project.write("stock.py", TAKE.format("    check(stock, amount)\n") + helper)
    project.commit()
    project.write("junit.xml", '<testsuite><testcase classname="a" name="b"/></testsuite>')
    assert (
        "Code: take, check (added)" in project.cli("check", "--base", base, "--junit=junit.xml").out
    )
