"""Where something is in the project."""

from typing import NamedTuple


class Place(NamedTuple):
    """A file, relative to the root with forward slashes, and perhaps a line of it."""

    file: str
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file

    @property
    def is_inside_root(self) -> bool:
        """A report, or a file that a stranger's verdict names, may lie anywhere."""
        names = self.file.replace("\\", "/").split("/")
        return bool(names[0]) and not names[0].endswith(":") and ".." not in names
