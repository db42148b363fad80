"""The history of the laws, for a terminal or for a release's notes."""

from evidence_ladder.model.law_log import LawLog
from evidence_ladder.model.words import count
from evidence_ladder.render import markdown_text
from evidence_ladder.render.terminal import Colour, Terminal, inert


def log_as_text(log: LawLog, terminal: Terminal) -> str:
    lines = [inert(_headline(log)), ""]
    for commit in log.commits:
        title = f"{commit.commit[:7]} {commit.date} {commit.subject} ({commit.author})"
        lines.append(terminal.paint(inert(title), Colour.BOLD))
        for event in commit.events:
            lines += terminal.paragraph(event.message, "  ")
            for item in event.items:
                lines += terminal.paragraph(item, "    - ")
        lines.append("")
    return "\n".join(lines)


def log_as_markdown(log: LawLog) -> str:
    text = markdown_text.text
    lines = [f"## {text(_headline(log))}"]
    for commit in log.commits:
        title = text(f"{commit.subject} ({commit.author})")
        lines += ["", f"**{commit.date}** · {commit.commit[:12]} · {title}", ""]
        for event in commit.events:
            lines.append(f"- {text(event.message)}")
            lines += [f"  - {text(item)}" for item in event.items]
    return "\n".join(lines)


def _headline(log: LawLog) -> str:
    if not log.commits:
        return f"No law has changed since {log.since}"
    changes = count(sum(len(commit.events) for commit in log.commits), "change")
    return f"{changes} to the laws since {log.since}, in {count(len(log.commits), 'commit')}"
