"""The verdict as a pull request's comment or a job's summary."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote

from markupsafe import Markup

from evidence_ladder.model.findings import Place
from evidence_ladder.model.verdict import Verdict
from evidence_ladder.render import ladder
from evidence_ladder.render.templates import load_template

_FIRST_ROWS = 10  # of each urgent section, kept before any of them is given more
_LONGEST_LINKED_PATH = 300


class Links(NamedTuple):
    blob: str | None = None  # the address of the root's files at the commit
    run: str | None = None


class _Section(NamedTuple):
    name: str
    macro: str  # of verdict-rows.md.j2, which turns one item into one row
    items: Sequence[object]
    urgent: bool = False


class _Row(NamedTuple):
    section: str
    text: Markup


def render_markdown(
    verdict: Verdict,
    *,
    limit: int | None = None,
    name: str | None = None,
    links: Links | None = None,
) -> str:
    """`limit` is in UTF-8 bytes. `name` tells apart several uses in one repository."""
    links = links or Links()
    sections = _sections(verdict)
    sizes = {section.name: len(section.items) for section in sections}
    values = {
        "verdict": verdict,
        "ladder": ladder,
        "has_proofs": any(law.proofs for law in verdict.laws),
    }
    macros = load_template(
        "verdict-rows.md.j2", address=lambda place: _address(links.blob, place), **values
    ).module
    page = load_template(
        "verdict.md.j2", name=name, run=links.run and _url(links.run), sizes=sizes, **values
    )

    rows: list[_Row] = []
    used = 0
    for section, item in _by_importance(sections):
        if limit is not None and used > limit:
            break
        rows.append(_Row(section.name, getattr(macros, section.macro)(item)))
        used += len(rows[-1].text.encode())

    def page_with(kept: int) -> bytes:
        shown: dict[str, list[Markup]] = {section: [] for section in sizes}
        for row in rows[:kept]:
            shown[row.section].append(row.text)
        return page.render(rows=shown, left_out=sum(sizes.values()) - kept).encode()

    whole = page_with(len(rows))
    if limit is None or len(whole) <= limit:
        return whole.decode()
    fitting = bisect_right(range(len(rows)), limit, key=lambda kept: len(page_with(kept)))
    if fitting:
        return page_with(fitting - 1).decode()
    return f"{verdict.decision}: {ladder.headline(verdict)}"[:limit]


def _sections(verdict: Verdict) -> list[_Section]:
    """The most important first. Their order on the page is the template's business."""
    findings = ladder.grouped(verdict.findings)
    laws = ladder.ordered(verdict.laws)
    pressing = sum(bool(law.gaps or law.touched) for law in laws)
    waivers = [(law, waiver) for law in laws for waiver in law.waivers]
    return [
        _Section("errors", "finding", findings.errors, urgent=True),
        _Section("gate", "gate_finding", findings.gate, urgent=True),
        _Section("not_checked", "not_checked", [*ladder.unchecked(verdict).items()], urgent=True),
        _Section("pressing_laws", "law", laws[:pressing], urgent=True),
        _Section("changes", "change", ladder.changes(verdict), urgent=True),
        _Section("warnings", "finding", findings.warnings),
        _Section("waivers", "waiver", waivers),
        _Section("other_laws", "law", laws[pressing:]),
        _Section("proofs", "proofs", [law for law in laws if law.proofs]),
        _Section("notes", "finding", findings.notes),
    ]


def _by_importance(sections: list[_Section]) -> Iterator[tuple[_Section, object]]:
    """A thousand failed tests must not push out the top of the ladder, or a weakened gate."""
    for section in sections:
        if section.urgent:
            yield from ((section, item) for item in section.items[:_FIRST_ROWS])
    for section in sections:
        yield from ((section, item) for item in section.items[_FIRST_ROWS * section.urgent :])


def _address(blob: str | None, place: Place) -> Markup | None:
    if not blob or not place.is_inside_root or len(place.file) > _LONGEST_LINKED_PATH:
        return None
    line = f"#L{place.line}" if place.line else ""
    return _url(f"{blob.rstrip('/')}/{quote(place.file, errors='replace')}{line}")


def _url(address: str) -> Markup:
    return Markup(quote(address, safe=":/%?=#", errors="replace"))
