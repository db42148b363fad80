"""Telling the code that ships from examples, scripts, test support and build output."""

import re

from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.languages.table import SHELLS, language_of

# Below a folder of sources, `example` may be a package and `scripts` a web page's.
_SOURCE_ROOT = re.compile(r"(?:^|/)(?:src|lib|app|internal|pkg|static|assets|public)/")
_BESIDE_THE_PRODUCT = re.compile(
    r"(?:^|/)_?(?:examples|samples|demos|scripts|benches|benchmarks|docs|dist|\.\w+)/"
    r"|^(?:example|sample|demo|script|tools|hack|ci|bench|benchmark|xtask|fuzz|playground"
    r"|notebooks|_?build|out|target|obj|coverage|htmlcov|storybook-static|testing|features/steps)/"
    r"|^(?:(?:example|demo)(?:s|_\w+)?|gulpfile|gruntfile|fabfile|db/seeds?)\.\w+$"
    r"|/(?:build|out)/.*\.[cm]?js$"
    r"|/(?:build/(?:lib|generated|classes)|target/(?:debug|release|generated-\w+))",
    re.IGNORECASE,
)
_NEVER_SHIPPED = re.compile(
    r"(?:^|/)(?:node_modules|site-packages|vendor|third_party|_*fixtures_*|mocks|fakes|cypress"
    r"|setupTests|(?:jest|vitest)[.-]setup|src/jmh"
    r"|test[_-]?(?:util|helper|support|kit|lib)s?)(?:/|\.\w+$)"
    r"|[._](?:min|bundle|stories|bench|example|mock|fixture)\.\w+$|\.(?:e2e|d|test-d)\.[cm]?[jt]sx?$"
    r"|(?:^|/)(?:(?:mock|fake)_\w+|mock|fake|bundle(?=\.js))\.\w+$"
    r"|(?<!src/)\bbuild\.rs$",
    re.IGNORECASE,
)


def is_production(path: str) -> bool:
    """Return True if it is code that ships: no example, script, test support or build output."""
    if kind_of(path) is not Kind.CODE or language_of(path) in SHELLS:
        return False
    root = _SOURCE_ROOT.search(path)
    above = path[: root.end()] if root else path
    return not (_BESIDE_THE_PRODUCT.search(above) or _NEVER_SHIPPED.search(path))
