"""The message of a commit that is being made, as git gives it to a commit-msg hook."""

import re

from evidence_ladder.model.text import lenient_text
from evidence_ladder.repo.files import read_bytes

_SCISSORS = re.compile(r"^\S+ -+ >8 -+$", re.MULTILINE)


def read_commit_message(path: str) -> str:
    """Without comment lines, and without the diff that `git commit --verbose` puts below them."""
    text = _SCISSORS.split(lenient_text(read_bytes(path, path)))[0]
    return "\n".join(line for line in text.split("\n") if not re.match(r"#(?:\s|$)", line))
