"""Small projects for each runner, and suites that are shell commands."""

import json
import os
import shlex
import time
from xml.sax.saxutils import escape, quoteattr

from tests.support.tools import tool

_ENDINGS = {"pass": "", "fail": "<failure/>", "skip": "<skipped/>"}


def junit(**tests):
    """Each test is `pass`, `fail`, `skip`, or the text of its failure."""
    cases = (
        f'<testcase classname="shop" name={quoteattr(name)}>'
        f"{_ENDINGS.get(ending, f'<failure>{escape(ending)}</failure>')}</testcase>"
        for name, ending in tests.items()
    )
    return f'<testsuite name="shop">{"".join(cases)}</testsuite>'


def command(before=":", after=":", report=None, **keys):
    """A safe suite that writes a report between two shell commands."""
    write = f"printf %s {shlex.quote(report or junit(test_a='pass'))} > {{junit}}"
    return {"run": f"{before}; {write}; {after}", "safe": True, **keys}


def manifest(project, suites, laws=None, **keys):
    laws = laws or {"LAW-tidy": {"severity": "S3"}}
    project.write("laws.yaml", json.dumps({"laws": laws, "suites": suites, **keys}, indent=1))


def run(project, *arguments):
    ran = project.cli("run", "--format", "json", *arguments)
    return ran.status, ran.json


def rules(document):
    return [finding["rule"] for finding in document["findings"]]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def is_running(pid):
    """A zombie is not: in a container, nothing may reap it."""
    try:
        os.kill(pid, 0)
        with open(f"/proc/{pid}/stat", encoding="utf-8") as file:
            return file.read().rpartition(")")[2].split()[0] != "Z"
    except ProcessLookupError:
        return False
    except FileNotFoundError:
        return not os.path.exists("/proc/self")


def node_project(project, runner):
    project.link_node_modules()
    kind = "module" if runner == "vitest" else "commonjs"
    project.write("package.json", json.dumps({"type": kind, "devDependencies": {runner: "*"}}))


def go_project(project):
    tool("go")
    tool("gotestsum")
    project.write("go.mod", "module example.com/shop\n\ngo 1.19\n")


def lisp_project(project, tests):
    """The system `shop`. `tests` start inside the suite `stock`, which is in `all`."""
    tool("sbcl")
    project.write(
        "shop.asd",
        """
        (defsystem "shop" :depends-on ("fiveam") :serial t
          :components ((:file "stock") (:file "tests")))
        """,
    )
    project.write(
        "stock.lisp",
        """
        (defpackage :shop (:use :cl) (:export #:reserve #:oversold))
        (in-package :shop)
        (define-condition oversold (error) ())
        (defun reserve (stock qty) (if (> qty stock) (error 'oversold) (- stock qty)))
        """,
    )
    head = "(defpackage :shop/tests (:use :cl :fiveam))\n(in-package :shop/tests)\n"
    head += "(def-suite all)\n(def-suite stock :in all)\n(in-suite stock)\n"
    project.write("tests.lisp", head + tests.strip() + "\n")
