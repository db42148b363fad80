"""Small builders for the gate's inputs, and a reader of its verdict."""

from datetime import UTC, datetime, timedelta
from textwrap import dedent
from xml.sax.saxutils import quoteattr

_BODIES = {
    "passed": "",
    "failed": '<failure message="assert 1 == 2"/>',
    "errored": "<error/>",
    "skipped": "<skipped/>",
    "flaky": '<flakyFailure message="timeout"/>',
}


def case(name, outcome="passed", classname="tests.test_stock", body="", file=None, **properties):
    listed = "".join(
        f'<property name="{key}" value={quoteattr(value)}/>' for key, value in properties.items()
    )
    return (
        f"<testcase classname={quoteattr(classname)} name={quoteattr(name)}"
        + (f" file={quoteattr(file)}>" if file else ">")
        + (f"<properties>{listed}</properties>" if listed else "")
        + f"{_BODIES[outcome]}{body}</testcase>"
    )


def junit(*cases, suite="pytest"):
    return (
        f"<testsuites><testsuite name={quoteattr(suite)}>{''.join(cases)}</testsuite></testsuites>"
    )


def lcov(path, ran=(), missed=(), half=()):
    """`half` are lines that ran with one of two branches taken."""
    rows = [f"DA:{line},1" for line in (*ran, *half)] + [f"DA:{line},0" for line in missed]
    rows += [f"BRDA:{line},0,{branch},{branch}" for line in half for branch in (0, 1)]
    return "\n".join([f"SF:{path}", *rows, "end_of_record\n"])


def day(offset):
    return (datetime.now(UTC).date() + timedelta(days=offset)).isoformat()


class Judged:
    """What `check --format json` said. Where no law is named, the first is meant."""

    def __init__(self, ran):
        self.status, self.json, self.err = ran.status, ran.json, ran.err
        assert self.status == ["pass", "fail", "error"].index(self.json["verdict"])
        assert all(finding["message"] and finding["next"] for finding in self.json["findings"])
        assert "itself failed" not in ran.err

    def law(self, law=None):
        assert self.json["laws"], self.err
        return next(one for one in self.json["laws"] if law in (None, one["id"]))

    def evidence(self, kind, law=None):
        return self.law(law)["evidence"][kind]

    def stands(self, kind, law=None):
        return self.evidence(kind, law)["status"]

    def names(self, kind="L1", law=None):
        return [test.partition("::")[2] for test in self.evidence(kind, law)["tests"]]

    def findings(self, rule):
        return [finding for finding in self.json["findings"] if finding["rule"] == rule]

    def finding(self, rule, level=None):
        (finding,) = [one for one in self.findings(rule) if level in (None, one["level"])]
        return finding

    def rules(self, level):
        return {finding["rule"] for finding in self.json["findings"] if finding["level"] == level}

    def not_checked(self, rule):
        return " ".join(one["reason"] for one in self.json["not_checked"] if one["rule"] == rule)


def check(project, *flags):
    return Judged(project.cli("check", "--format", "json", *flags))


def judge(project, laws, *cases, coverage=None, flags=()):
    """Write a manifest and reports, and check them. With no case, one test of no law passes."""
    project.write("laws.yaml", dedent(laws))
    project.write("junit.xml", junit(*cases or [case("test_other")]))
    if coverage is not None:
        project.write("lcov.info", coverage)
        flags = (*flags, "--coverage", "lcov.info")
    return check(project, "--junit", "junit.xml", *flags)
