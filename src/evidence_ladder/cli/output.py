"""What all commands share: the common flags, and where results and errors go."""

import contextlib
import errno
import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter
from functools import partial
from typing import Any, NoReturn, TextIO

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.render.terminal import Terminal
from evidence_ladder.repo.files import unwritable, write_through

_HELP_WIDTH = 80


class Parser(ArgumentParser):
    """Flags are never abbreviated: a new flag would break whoever relied on that."""

    def __init__(self, **options: Any) -> None:
        # Left to find the width by itself, argparse imports three compression libraries.
        formatter = partial(RawDescriptionHelpFormatter, width=_HELP_WIDTH)
        super().__init__(**options, formatter_class=formatter, allow_abbrev=False)

    def _print_message(self, message: str, file: object = None) -> None:
        """Print the help or the version. argparse itself would pass over a failure."""
        emit(message, Namespace(output=None))

    def error(self, message: str) -> NoReturn:
        raise UnusableInput(f"Wrong usage: {message}.", f"See `{self.prog} --help`.")


def add_output_flags(parser: ArgumentParser, *more_formats: str) -> None:
    parser.add_argument(
        "--format",
        type=str.lower,
        choices=("text", "json", *more_formats),
        default="text",
        help="default: text",
    )
    parser.add_argument("--output", metavar="FILE", help="write the result here")


def add_project_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--root", metavar="DIR", default=".", help="the folder that input paths are relative to"
    )
    parser.add_argument("--manifest", metavar="FILE", help="default: laws.yaml")


def job_count(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10 and int(text)):
        raise ArgumentTypeError("give a whole number, 1 or more")
    return int(text)


def result_terminal(arguments: Namespace) -> Terminal:
    return Terminal() if arguments.output else Terminal.of(sys.stdout)


def emit(text: str, arguments: Namespace) -> None:
    """Write a command's result, as UTF-8 in any locale."""
    text = text.rstrip("\n") + "\n"
    if arguments.output:
        write_through(arguments.output, text)
    else:
        try:
            _write(sys.stdout, text)
        except OSError as error:
            raise unwritable("Standard output", error) from None


def emit_json(document: object, arguments: Namespace) -> None:
    from evidence_ladder.store.json_text import dumps

    emit(dumps(document), arguments)


def log(text: str) -> None:
    """Progress and errors. `text` must be inert already."""
    show_progress(text + "\n")


def show_progress(text: str) -> None:
    """As `log`, but it may be part of a line."""
    with contextlib.suppress(OSError):  # the result and the exit status do not depend on it
        _write(sys.stderr, text)


def can_redraw() -> bool:
    """Return True if progress goes to a terminal that can erase a line."""
    return sys.stderr is not None and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"


def report_error(error: UnusableInput, arguments: Namespace) -> None:
    """Tell the person, and whatever program waits for JSON."""
    log("\n".join(Terminal.of(sys.stderr).findings(error.findings)).rstrip("\n"))
    if arguments.format == "json":
        from evidence_ladder.store.json import finding_json

        findings = [finding_json(finding) for finding in error.findings]
        document: object = {"error": str(error), "findings": findings}
        if arguments.command == "check":
            from evidence_ladder.gate import error_verdict
            from evidence_ladder.store.verdict import verdict_json

            document = verdict_json(error_verdict(error))
        try:
            emit_json(document, arguments)
        except UnusableInput:
            return  # the output file is what failed, and that has just been said


def _write(stream: TextIO | None, text: str) -> None:
    """`stream` is None if it was closed before the program started."""
    if stream is None:
        raise OSError(errno.EBADF, "it is closed")
    try:
        stream.flush()
        stream.buffer.write(text.encode("utf-8", "backslashreplace"))
        stream.buffer.flush()
    except OSError:
        # Or Python would try to write the rest as it exits, and then exit with 120.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise
