import pytest

from tests.support.suites import lisp_project, manifest, rules, run

ORDERS = """
(test reserve-all (is (= {left} (shop:reserve 5 5))) (is (= 1 (shop:reserve 5 4))))
(def-suite orders :in all)
(in-suite orders)
(test (checkout :depends-on reserve-all) (is (= 1 (shop:reserve 2 1))))
"""


def suites(project, *names, laws=None):
    each = {"runner": "fiveam", "system": "shop", "safe": True}
    manifest(project, {name: {**each, "suite": name} for name in names}, laws)


def verdict(project):
    return project.cli("check", "--format", "json").json


def test_laws_are_met_by_name_and_by_docstring(project):
    lisp_project(
        project,
        """
        (test law-stock-non-negative-refuses (signals shop:oversold (shop:reserve 5 10)))
        (test reserve-some
          "LAW-reserve-subtracts: what is left is the difference."
          (dolist (qty '(1 2 3)) (is (= (- 5 qty) (shop:reserve 5 qty)))))
        """,
    )
    names = ("LAW-stock-non-negative", "LAW-reserve-subtracts")
    suites(project, "all", laws={name: {"severity": "S1"} for name in names})
    status, result = run(project)
    assert (status, result["suites"]["all"]["checks"], result["findings"]) == (0, 4, [])
    found = verdict(project)
    assert found["verdict"] == "pass"
    rungs = [
        [law["evidence"][rung]["status"] for rung in ("L1", "violation")] for law in found["laws"]
    ]
    assert rungs == [["met", "met"], ["met", "missing"]]


def test_a_dependency_across_suites_is_named_and_counts_once(project):
    lisp_project(project, ORDERS.format(left=0))
    suites(project, "stock", "orders")
    status, result = run(project)
    assert (status, rules(result)) == (0, ["cross-suite-dependency"])
    assert "`checkout` depends on `reserve-all`" in result["findings"][0]["message"]
    assert [suite["checks"] for suite in result["suites"].values()] == [2, 1]
    assert verdict(project)["tests"]["total"] == 2


def test_a_failed_dependency_fails_the_suite_that_leans_on_it(project):
    lisp_project(project, ORDERS.format(left=9))
    suites(project, "stock", "orders")
    assert run(project, "orders")[0] == 1


def test_tests_outside_every_suite_are_named(project):
    lisp_project(
        project,
        """
        (test dropped (is (= 1 2)))
        (def-suite stock :in all)
        (in-suite stock)
        (test kept (is (= 1 1)))
        (def-suite orphan)
        (in-suite orphan)
        (test forgotten (is (= 1 2)))
        """,
    )
    suites(project, "all")
    status, result = run(project)
    assert (status, rules(result)) == (0, ["unclassified-tests"])
    assert "`dropped`, `forgotten`" in result["findings"][0]["message"]


def test_an_unknown_suite_or_one_that_checks_nothing_is_no_pass(project):
    """FiveAM itself is content with both."""
    lisp_project(project, "(test idle (shop:reserve 5 1))")
    suites(project, "stock", "stokc")
    result = run(project)[1]["suites"]
    assert (result["stock"]["status"], result["stokc"]["status"]) == ("fail", "error")
    assert "shop/tests::stock" in result["stokc"]["findings"][0]["message"]


def test_a_system_that_does_not_compile_fails_run_and_check(project):
    lisp_project(project, "(test release (is (= 5 (shop:release 4 1))))")
    suites(project, "all")
    assert (run(project)[0], verdict(project)["verdict"]) == (1, "fail")


def test_coverage_is_of_the_code_and_has_its_branches(project):
    lisp_project(project, "(test law-stock-holds (is (= 3 (shop:reserve 5 2))))")
    project.write(
        "stock.lisp",
        project.read("stock.lisp")
        + "(defmacro twice (form)\n  `(progn ,form ,form))\n(declaim (inline release))\n"
        + "(defun release (n &key (by 1)) (twice (+ by n)))\n",
    )
    suites(project, "all", laws={"LAW-stock": {"severity": "S1", "files": ["stock.lisp"]}})
    assert run(project)[0] == 0
    found = verdict(project)
    counts = {"lines": 5, "lines_covered": 4, "branches": 2, "branches_covered": 1}
    assert found["coverage"] == counts

    more = "(signals shop:oversold (shop:reserve 1 2)) (sb-ext:gc) (is (= 2 (shop::release 1)))"
    project.edit("tests.lisp", "(is (= 3", f"{more} (is (= 3")
    assert run(project)[0] == 0
    assert verdict(project)["laws"][0]["evidence"]["coverage"]["percent"] == 100


def test_a_system_is_found_in_the_file_of_another(project):
    lisp_project(project, "(test a (is (= 3 (shop:reserve 5 2))))")
    project.edit("shop.asd", ':serial t\n  :components ((:file "stock") (:file "tests")))', "")
    tests = '(defsystem :shop-test :depends-on ("shop") :components ((:file "tests")))'
    project.write("shop.asd", project.read("shop.asd") + f':components ((:file "stock")))\n{tests}')
    manifest(project, {"core": {"runner": "fiveam", "system": "shop-test", "safe": True}})
    assert run(project)[1]["suites"]["core"]["checks"] == 1


@pytest.mark.parametrize(("where", "status"), [("(test a {})", 1), ("{}", 2)])
def test_a_condition_that_would_end_sbcl_is_named(project, where, status):
    sealed = '(define-condition sealed (serious-condition) () (:report "the ledger is sealed"))'
    lisp_project(project, sealed + where.format("(error 'sealed)"))
    suites(project, "all")
    ran = project.cli("run")
    assert (ran.status, "SEALED: the ledger is sealed" in ran.out) == (status, True)
    assert "Backtrace" not in ran.out
