"""Against a real Prometheus that scrapes the example."""

import json

import pytest

from evidence_ladder.prove.prometheus import TOKEN_VARIABLE
from evidence_ladder.prove.telemetry import prove_telemetry
from tests.support.manifests import load
from tests.support.prometheus import answering, reply, scraped_shop

SIGNAL = "law.stock.non_negative.violated_total"
COVERAGE = "--cov=src", "--cov-branch", "--cov-report=xml:reports/coverage.xml"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with scraped_shop(tmp_path_factory.mktemp("prometheus")) as scraped:
        oversell = "with __import__('contextlib').suppress(stock.OutOfStock): "
        oversell += "stock.Product('tea', 1).reserve(2)"
        scraped.do(f"{oversell}\n{oversell}", until=f"{SIGNAL.replace('.', '_')} == 2")
        yield scraped


def prove(shop, *signals):
    laws = {f"LAW-{n}": {"severity": "S1", "telemetry": one} for n, one in enumerate(signals)}
    return list(prove_telemetry(load(json.dumps({"laws": laws})).laws, shop.url, {}).values())


@pytest.mark.parametrize(
    "signal",
    [
        SIGNAL,
        "law_stock_non_negative_violated",
        "law.stock.non-negative.violated",
        "law.stock.*",
        SIGNAL + "{}",
        SIGNAL + '{job="shop"}',
        SIGNAL + '{ job = shop, instance=~\'127.*\', a!="}\\"", }',
    ],
)
def test_a_fresh_series_is_shown_with_its_violations(shop, signal):
    (result,) = prove(shop, signal)
    assert result.summary == "2 violations in 1 fresh series"
    assert (result.findings, result.incomplete) == ((), None)
    assert result.figures == {"series": 1, "violations": 2}


def test_a_counter_at_zero_is_live_until_it_stops_being_exported(shop):
    shop.do("brief = telemetry.Counter('law.brief')", until="law_brief")
    assert prove(shop, "law.brief_total")[0].summary == "0 violations in 1 fresh series"
    shop.do("telemetry._exported.remove(brief)", until="absent(law_brief)")
    (finding,) = prove(shop, "law.brief_total")[0].findings
    assert "within the last day, but has no fresh sample" in finding.message
    assert "target is up" in finding.next


def test_both_spellings_of_a_name_may_be_there_at_once(shop):
    shop.do("telemetry.Counter('law.two'), telemetry.Counter('law.two_total')", "law_two_total")
    assert prove(shop, "law.two")[0].summary == "0 violations in 2 fresh series"


@pytest.mark.parametrize(
    "signal",
    [
        "law.stock",
        "non_negative.violated_total",
        SIGNAL + '{job="other"}',
        ".+",
        "nothing|up",
        "nothing or up",
        'x"} or up or vector(1) #',
        "在庫\\\n`",
    ],
)
def test_a_name_is_matched_whole_and_as_text(shop, signal):
    (result,) = prove(shop, signal)
    (finding,) = result.findings
    assert (result.summary, result.incomplete) == ("no series", None)
    assert "Export the counter at 0 from start-up" in finding.next


@pytest.mark.parametrize("signal", ['{job="shop"}', "up{", 'x{a="b"} or up{job="shop"}', "up{job}"])
def test_promql_is_not_taken_for_labels(shop, signal):
    assert "is not the name of a series" in prove(shop, signal)[0].incomplete.reason


def test_a_query_that_is_refused_leaves_the_other_laws_proven(shop):
    refused, live, without = prove(shop, SIGNAL + '{job=~"("}', SIGNAL, None)
    assert "answered 400" in refused.incomplete.reason
    assert "regexp" in refused.incomplete.reason
    assert (live.figures["violations"], without.exempt) == (2, True)


def test_check_shows_as_live_only_what_prometheus_has(shop, project, monkeypatch):
    """It is neither printed nor stored."""
    project.copy("examples/shop")
    project.write("src/shop/limits.py", 'count("law.discount.violated_total")  # never imported\n')
    owner = "    owner: shop/pricing\n"
    project.edit("laws.yaml", owner, owner + "    telemetry: law.discount.violated_total\n")
    assert project.run("pytest", "--junitxml=reports/junit.xml", *COVERAGE).status == 0

    def signals():
        laws = project.cli("check", "--format", "json").json["laws"]
        return [law["evidence"]["L4"]["signal"] for law in laws[:2]]

    assert signals() == ["wired", "wired"]
    monkeypatch.setenv(TOKEN_VARIABLE, "s3cret-t0ken")
    ran = project.cli("prove", "telemetry", "--prometheus", shop.url)
    assert ran.status == 0
    assert "2 violations in 1 fresh series" in ran.out
    assert "The signal of LAW-discount-capped is silent" in ran.out
    assert "s3cret" not in ran.out + ran.err + project.read(
        ".evidence-ladder/proofs/telemetry.json"
    )
    assert signals() == ["live", "wired"]
    assert "silent-signal" in project.cli("check").out

    with answering(reply(b"", 503)) as down:
        assert "503" in project.cli("prove", "telemetry", "--prometheus", down.url).out
    assert signals() == ["wired", "wired"]
