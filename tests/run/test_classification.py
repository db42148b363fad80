from tests.support.suites import command, manifest, rules, run


def messages(project):
    status, result = run(project)
    assert status == 0
    assert set(rules(result)) <= {"unclassified-tests"}
    return [finding["message"] for finding in result["findings"]]


def test_test_files_in_no_suite_are_named(project):
    for path in ("tests/unit/test_a.py", "tests/old/test_b.py", "web/c.test.ts", "tests/data.py"):
        project.write(path)
    manifest(project, {"unit": command(paths=["tests/unit"])})
    assert messages(project) == [
        "No suite runs 2 test files: `tests/old/test_b.py`, `web/c.test.ts`."
    ]


def test_a_command_without_paths_holds_what_its_report_names(project):
    project.write("tests/test_a.py")
    project.write("tests/test_b.py")
    report = '<testsuite><testcase classname="tests.test_a" name="test_x"/></testsuite>'
    manifest(project, {"unit": command(report=report)})
    assert messages(project) == ["No suite runs 1 test file: `tests/test_b.py`."]


def test_a_suite_that_does_not_say_whether_it_is_safe_is_named(project):
    manifest(project, {"db": {"run": command()["run"]}, "slow": command(safe=False)})
    assert messages(project) == ["Suite `db` does not say whether it is `safe`, so it runs alone."]


def test_many_test_files_in_no_suite_are_counted_by_folder(project):
    project.write("tests/unit/test_a.py")
    for number in range(40):
        project.write(f"apps/shop/part{number % 8}/test_{number}.py")
    project.write("web/c.test.ts")
    manifest(project, {"unit": command(paths=["tests/unit"])})
    [finding] = run(project)[1]["findings"]
    assert finding["message"] == "No suite runs 41 test files: 40 in `apps/shop`, 1 in `web`."
    assert finding["detail"] is None
