"""The shop, with the commands and the output that the docs show."""

import re
import shlex

import pytest

from tests.support.docs import blocks
from tests.support.gate import check
from tests.support.prometheus import scraped_shop

LAW = "LAW-stock-non-negative"


@pytest.mark.usefixtures("quick")
def test_the_s0_law_is_proven_in_every_way(project, tmp_path):
    project.copy("examples/shop")
    stock, tests = project.read("src/shop/stock.py"), project.read("tests/unit/test_stock.py")
    project.edit("src/shop/stock.py", "quantity < 1", "False")
    project.write("tests/unit/test_stock.py", tests.partition("def test_an_empty_order")[0])
    project.git("update-ref", "refs/remotes/origin/main", project.commit())
    project.write("src/shop/stock.py", stock)
    project.write("tests/unit/test_stock.py", tests)

    printed = ""
    (tmp_path / "prometheus").mkdir()
    with scraped_shop(tmp_path / "prometheus") as scraped:
        script = blocks("docs/proving.md", "sh")[0].replace("http://localhost:9090", scraped.url)
        for line in script.splitlines():
            ran = project.cli(*shlex.split(line, comments=True)[1:])
            assert ran.status == 0, ran.err + ran.out
            printed += ran.out

    for shown in blocks("docs/proving.md", "text"):
        # From Python 3.14 on, a dataclass's fields are no statements.
        assert re.sub(r"\d+%", "", shown) in re.sub(r"\d+%", "", printed)
    verdict = check(project, "--base", "origin/main")
    proofs = {kind: proof["status"] for kind, proof in verdict.law(LAW)["proofs"].items()}
    assert proofs == dict.fromkeys(["kept", "reach", "red", "mutants", "telemetry"], "proven")
    assert verdict.evidence("L4", LAW)["signal"] == "live"
    assert "✅&nbsp;mutants" in project.cli("check", "--format", "markdown").out
