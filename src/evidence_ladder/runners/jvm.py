"""What Maven and Gradle share."""

import re

from evidence_ladder.model.tree import Tree
from evidence_ladder.runners.runner import Toolchain, version_file

ENDINGS = ("java", "kt", "scala", "groovy")

_TEST_FILE = re.compile(
    r"(?:^|/)src/(?:test|it|\w+Test)/(?:.*/)?(?:(?:Test|IT)[A-Z]\w*|\w*(?:Tests?|TestCase|IT|ITCase|Spec))"
    r"\.\w+$"
)
_RELEASE = re.compile(
    r"(?:<(?:maven\.compiler\.(?:release|source|target)|java\.version|release)>\s*"
    r"|JavaLanguageVersion\.of\(|jvmToolchain\(|JavaVersion\.VERSION_)(\d\d)\b"
)
_USUAL_RELEASE = 21


def collects(path: str) -> bool:
    return bool(_TEST_FILE.search(path))


def toolchain(tree: Tree, folder: str, build: str) -> Toolchain:
    """The JDK that a file pins, else the newest that the text of the build asks for."""
    action, distribution = "actions/setup-java@v5", "distribution: temurin"
    if pinned := version_file(tree, folder, ".java-version"):
        return Toolchain(action, (distribution,), ("java-version-file", pinned))
    release = max(map(int, _RELEASE.findall(build)), default=_USUAL_RELEASE)
    return Toolchain(action, (distribution, f"java-version: {release}"))
