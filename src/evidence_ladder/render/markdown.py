"""The verdict as a pull request's comment or a job's summary."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import quote

from markupsafe import Markup

from evidence_ladder.manifest.amendments import amendment_text
from evidence_ladder.model.amendments import Draft
from evidence_ladder.model.findings import Finding
from evidence_ladder.model.place import Place
from evidence_ladder.model.verdict import Decision, Verdict
from evidence_ladder.model.words import count
from evidence_ladder.render import ladder, markdown_text, review
from evidence_ladder.render.causes import Cause
from evidence_ladder.render.templates import load_template
from evidence_ladder.render.terminal import inert

_MOST_STATEMENTS = 3
_FIRST_ROWS = 10  # of each urgent section, kept before any of them is given more
_LONGEST_LINKED_PATH = 300


class Permalinks(NamedTuple):
    blob: str | None = None  # the address of the root's files at the commit
    run: str | None = None
    prefix: str = ""  # from the repository's top to the root: empty, or ending in `/`


class _Section(NamedTuple):
    name: str
    macro: str  # of verdict-rows.md.j2, which turns one item into one row
    items: Sequence[object]
    urgent: bool = False


class _Item(NamedTuple):
    finding: Finding
    also: str | None
    statements: Mapping[str, str]  # by law


class _Row(NamedTuple):
    section: str
    text: Markup


def render_markdown(
    verdict: Verdict,
    *,
    limit: int | None = None,
    name: str | None = None,
    links: Permalinks | None = None,
    cautions: Sequence[str] = (),
) -> str:
    """`limit` is in UTF-8 bytes. `name` tells apart several uses in one repository.

    `cautions` stand under the amendments.
    """
    links = links or Permalinks()
    sections = _sections(verdict)
    sizes = {section.name: len(section.items) for section in sections}
    values = {
        "verdict": verdict,
        "ladder": ladder,
        "review": review,
        "has_proofs": any(law.proofs for law in verdict.laws),
    }
    macros = load_template(
        "verdict-rows.md.j2",
        address=lambda place: _address(links.blob, place),
        prefix=links.prefix,
        file_to_paste=lambda draft: _file_to_paste(draft, links.prefix, limit),
        **values,
    ).module
    page = load_template(
        "verdict.md.j2",
        name=name,
        cautions=cautions,
        run=links.run and _url(links.run),
        sizes=sizes,
        summary=_summary(verdict),
        **values,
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
    """List the most important first. The template decides their order on the page."""
    findings = ladder.grouped(verdict)
    laws = ladder.ordered(verdict.laws)
    touched = {law.id for law in laws if law.touched}
    pressing = _count_pressing_laws(verdict)
    waivers = [(law, waiver) for law in laws for waiver in law.waivers]
    suggestions = [cause for cause in findings.notes if cause.lead.law in touched]
    unstated = review.statements(verdict)
    open_items, amended = review.split_gate_findings(findings.gate)
    return [
        _Section("errors", "item", _items(findings.errors, unstated), urgent=True),
        _Section("amendments", "amendment", verdict.amendments, urgent=True),
        _Section("gate", "gate_item", _items(open_items, unstated), urgent=True),
        _Section("reviews", "law_review", review.touched_laws(verdict), urgent=True),
        _Section("pressing_laws", "law", laws[:pressing], urgent=True),
        _Section("not_checked", "not_checked", [*ladder.unchecked(verdict).items()], urgent=True),
        _Section("drafts", "draft", verdict.drafts, urgent=True),
        _Section("amended", "item", _items(amended, {})),
        _Section("warnings", "item", _items(findings.warnings, {})),
        _Section("changes", "change", ladder.changes(verdict)),
        _Section("waivers", "waiver", waivers),
        _Section("other_laws", "law", laws[pressing:]),
        _Section("proofs", "proofs", [law for law in laws if law.proofs]),
        _Section("notes", "item", _items(suggestions, {})),
    ]


def _count_pressing_laws(verdict: Verdict) -> int:
    """Count the laws whose rows stand in the open. A pass that touches no law shows none."""
    if verdict.decision is Decision.PASS and not any(law.touched for law in verdict.laws):
        return 0
    return sum(bool(law.gaps or law.touched) for law in verdict.laws)


def _items(causes: Iterable[Cause], unstated: dict[str, str]) -> list[_Item]:
    """A law's statement stands with its first item only, and is then taken from `unstated`."""
    items = []
    for cause in causes:
        laws = [law for law in cause.laws if law in unstated][:_MOST_STATEMENTS]
        items.append(_Item(cause.lead, cause.also, {law: unstated.pop(law) for law in laws}))
    return items


def _file_to_paste(draft: Draft, prefix: str, limit: int | None) -> Markup | None:
    """Return the whole file in a fence, or None if it would push the rest out of a comment."""
    if limit is not None and len(repr(draft.amendment)) > 2 * limit:
        return None  # writing so much YAML would take seconds
    lines = [f"# {prefix}{draft.file}", *amendment_text(draft.amendment).rstrip("\n").split("\n")]
    text = re.sub("`{100,}", "`", "\n".join(map(inert, lines)))
    if limit is not None and len(text.encode()) > limit // 2:
        return None
    return markdown_text.fenced(text, "yaml")


def _summary(verdict: Verdict) -> str:
    """Write the line that is never folded away."""
    shifts = verdict.change.coverage if verdict.change else ()
    parts = [ladder.changed_lines(verdict)]
    parts += [ladder.shifted(shift) for shift in shifts if shift.law is None][:1]
    if verdict.base and verdict.laws and not any(law.touched for law in verdict.laws):
        parts.append("No law is touched")
    if rules := {unchecked.rule for unchecked in verdict.not_checked}:
        parts.append(f"{count(len(rules), 'rule')} not checked")
    return " · ".join(filter(None, parts))


def _by_importance(sections: list[_Section]) -> Iterator[tuple[_Section, object]]:
    """A thousand failed tests must not push out the top of the ladder, or a weakened gate."""
    for section in sections:
        if section.urgent:
            yield from ((section, item) for item in section.items[:_FIRST_ROWS])
    for section in sections:
        rest = section.items[_FIRST_ROWS:] if section.urgent else section.items
        yield from ((section, item) for item in rest)


def _address(blob: str | None, place: Place) -> Markup | None:
    if not blob or not place.is_inside_root or len(place.file) > _LONGEST_LINKED_PATH:
        return None
    line = f"#L{place.line}" if place.line else ""
    return _url(f"{blob.rstrip('/')}/{quote(place.file, errors='replace')}{line}")


def _url(address: str) -> Markup:
    return Markup(quote(address, safe=":/%?=#", errors="replace"))
