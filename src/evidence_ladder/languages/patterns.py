"""Regular expressions that are compiled on first use.

Every command imports every language, and compiling all their patterns would double what that costs.
"""

import re
from typing import Any, AnyStr, cast


class _Uncompiled:
    def __init__(self, source: Any, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        found = getattr(re.compile(self._source, self._flags), name)
        setattr(self, name, found)
        return found


def regex(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    return cast("re.Pattern[AnyStr]", _Uncompiled(source, flags))
