"""Finding the manifest, following its includes, and uniting what they say."""

import itertools
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TypeVar

from evidence_ladder.languages.kinds import ending
from evidence_ladder.manifest import paths
from evidence_ladder.manifest.document import is_severity_map, read_document
from evidence_ladder.manifest.entries import LawEntry, Policy, merge_entries
from evidence_ladder.manifest.fields import ManifestErrors, Origin
from evidence_ladder.manifest.forms import is_card_or_map
from evidence_ladder.manifest.nodes import SIZE_LIMIT, YamlNode, parse_yaml
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import DEFAULT_POLICY, Manifest, Suite
from evidence_ladder.model.place import Place
from evidence_ladder.model.text import decode
from evidence_ladder.model.tree import Tree
from evidence_ladder.model.words import code, nearest
from evidence_ladder.repo import globs

USUAL_PATHS = ("laws.yaml", "laws.yml", ".github/laws.yaml", ".github/laws.yml")
MARKDOWN_ENDINGS = ("md", "markdown", "mdx")
YAML_ENDINGS = ("yaml", "yml")
INCLUDE_DEPTH_LIMIT = 20
_Item = TypeVar("_Item")


def find_manifest(tree: Tree) -> str | None:
    for path in USUAL_PATHS:
        if tree.has(path):
            return path
    # A checkout that ignores letter case would find these, and the verdict is the same everywhere.
    respelled = {path.lower(): path for path in tree.paths if path.lower() in USUAL_PATHS}
    return next((respelled[path] for path in USUAL_PATHS if path in respelled), None)


def load_manifest(tree: Tree, path: str | None = None, *, may_be_empty: bool = False) -> Manifest:
    """Raises one UnusableInput that holds every error."""
    path = paths.joined("", path) if path else find_manifest(tree)
    if path is None:
        raise UnusableInput(
            "There is no manifest: no laws.yaml or laws.yml, in the root or in .github/.",
            "Run `evidence-ladder init` to write one, or name yours with --manifest.",
        )
    if not tree.has(path):
        raise UnusableInput(
            f"The manifest {code(path)} does not exist, or is not a file.",
            _remedy_for_miss(path, tree),
            Place(path),
        )
    manifest, error = load_readable_part(tree, path)
    if error:
        raise error
    if not manifest.laws and not may_be_empty:
        raise UnusableInput(f"{code(path)} holds no law.", _how_to_add_a_law(path), Place(path, 1))
    return manifest


def require_own_law(manifest: Manifest) -> None:
    """Refuse a manifest that has only the example which `init` used to write: it checks nothing."""
    law = manifest.laws[0]
    if len(manifest.laws) == 1 and law.id == "LAW-example" and not law.files and not law.tests:
        raise UnusableInput(
            f"{code(manifest.path)} holds only the example law, so there is nothing to check.",
            "Replace it with a law of your own. `evidence-ladder suggest --laws` drafts some.",
            law.place,
        )


def load_readable_part(tree: Tree, path: str) -> tuple[Manifest, UnusableInput | None]:
    """Read the laws that can be read, and return the errors beside them."""
    loader, manifest = _Loader(tree), Manifest(path, ())
    try:
        manifest = loader.load(path)
        loader.errors.raise_any()
    except UnusableInput as error:
        return manifest, error
    return manifest, None


class _Loader:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.errors = ManifestErrors()
        self._entries: list[LawEntry] = []
        self._settings: list[Manifest] = []  # of each YAML file, the root's first
        self._policies: dict[str, Policy] = {}  # of each file that was read, in that order
        self._folders: dict[str, str] = {}
        self._complete = True

    def load(self, path: str) -> Manifest:
        self._read(Origin(path, "", self.errors), DEFAULT_POLICY, ())
        laws = merge_entries(
            self._entries, self._policies, self._tree.paths, self.errors, self._complete
        )
        root, *included = self._settings or [Manifest(path, ())]
        for settings in included:
            self._check_root_only(settings, root)
            self._check_own_folder(settings, root)
        every = self._settings
        root_last = [*included, root]  # of patterns that match, the last one decides
        suites = _joined(settings.suites for settings in every)
        return root._replace(
            laws=laws,
            sources=tuple(self._policies),
            junit=_joined(settings.junit for settings in every),
            coverage=_joined(settings.coverage for settings in every),
            levels=_joined(settings.levels for settings in every),
            legacy=_joined(settings.legacy for settings in root_last),
            ignore=_joined(settings.ignore for settings in root_last),
            suites=_with_unique_names(suites, path, self.errors),
            folders=self._folders,
            unread=tuple(sorted(self.errors.unread, key=lambda unread: unread.place)),
        )

    def _read(self, origin: Origin, policy: Policy, includers: tuple[str, ...]) -> None:
        """`origin` has the folder of the manifest that includes this file."""
        path = origin.path
        self._policies[path], self._folders[path] = policy, origin.folder
        try:
            text = decode(self._tree.read(path, SIZE_LIMIT), path)
            node = None if is_markdown(path) else parse_yaml(text, path)
        except UnusableInput as error:
            self._complete = False
            self.errors.absorb(error)
            return
        if node is None:
            from evidence_ladder.manifest.cards import read_cards

            self._entries += read_cards(text, origin)
            return
        if is_card_or_map(node):
            from evidence_ladder.manifest.maps import read_card_or_map

            self._entries += read_card_or_map(node, origin)
            return
        if includers:
            origin = self._included_origin(node, origin)
            self._folders[path] = origin.folder
        document = read_document(node, origin, policy)
        self._policies[path] = document.settings.policy
        self._settings.append(document.settings)
        self._entries += document.entries
        self._follow(document.includes, origin, (*includers, path))

    def _included_origin(self, node: YamlNode, origin: Origin) -> Origin:
        own = origin._replace(folder=posixpath.dirname(origin.path))
        if node.value is None:
            self.errors.add(
                f"{code(own.path)} is empty.", _how_to_add_a_law(own.path), Place(own.path, 1)
            )
        if not is_severity_map(node) or own == origin:
            return own
        # Severity maps were written before `include`, mostly with paths from the project's root.
        trial = read_document(node, own._replace(errors=ManifestErrors()), DEFAULT_POLICY)
        patterns = (pattern.glob for entry in trial.entries for pattern in entry.files)
        return own if any(globs.select(glob, self._tree.paths) for glob in patterns) else origin

    def _follow(
        self, includes: Sequence[tuple[str, Place]], origin: Origin, chain: tuple[str, ...]
    ) -> None:
        patterns = [
            (paths.under_root(text.removeprefix("!"), place, origin), place, text[0] == "!")
            for text, place in includes
        ]
        excluded = [glob for glob, _, excludes in patterns if excludes]
        for glob, place, excludes in patterns:
            if excludes or paths.is_outside(glob) or not self._may_follow(glob, place, chain):
                continue
            found = self._matches(glob, place)
            for path in found:
                if path not in self._policies and not globs.matches_any(excluded, path):
                    self._read(origin._replace(path=path), self._policies[origin.path], chain)
            self._check_for_cards(found, glob, place)

    def _may_follow(self, glob: str, place: Place, chain: tuple[str, ...]) -> bool:
        if glob in chain:
            cycle = " -> ".join([*chain[chain.index(glob) :], glob])
            self.errors.add(f"The includes form a cycle: {cycle}.", "Remove this one.", place)
        elif len(chain) > INCLUDE_DEPTH_LIMIT:
            self.errors.add(
                f"Includes are nested deeper than the limit of {INCLUDE_DEPTH_LIMIT}.",
                f"Include these files from {code(chain[0])}.",
                place,
            )
        else:
            return True
        return False

    def _matches(self, glob: str, place: Place) -> list[str]:
        if self._tree.has(glob):
            return [glob]
        found = list(filter(is_includable, globs.select(glob, self._tree.paths)))
        if not found:
            self._complete = False
            self.errors.add(
                f"The include {code(glob)} matches no YAML or Markdown file.",
                _remedy_for_miss(glob, self._tree),
                place,
            )
        return found

    def _check_for_cards(self, found: list[str], glob: str, place: Place) -> None:
        """A README among the cards is fine. No card at all means that laws are being missed."""
        if found and all(map(is_markdown, found)) and self._complete:
            files = set(found)
            if not any(entry.place.file in files for entry in reversed(self._entries)):
                self.errors.add(
                    f"The include {code(glob)} holds no law.", _how_to_add_a_law(found[0]), place
                )

    def _check_root_only(self, settings: Manifest, root: Manifest) -> None:
        """Repeating the root's value is fine: a service's manifest may also be used alone."""
        from evidence_ladder.rules.registry import settable_rules  # `tdd guard` must start quickly

        differing = {
            "rules": any(
                root.weight(settable_rules()[id]) != weight for id, weight in settings.rules.items()
            ),
            "policy.overall": settings.overall not in (None, root.overall),
            "policy.changed": settings.changed not in (None, root.changed),
            "policy.drop": settings.drop not in (None, root.allowed_drop),
            "prototype_branches": not {*settings.prototype_branches} <= {*root.prototype_branches},
            "timing_history": settings.timing_history not in (None, root.timing_history),
        }
        for key in filter(differing.get, differing):
            self.errors.add(
                f"`{key}` holds for the whole project, so an included manifest cannot change it.",
                f"Move it to {code(root.path)}, or give it the same value there.",
                settings.place(key.partition(".")[0]),
            )

    def _check_own_folder(self, settings: Manifest, root: Manifest) -> None:
        """Whoever owns one service's manifest cannot exempt another's code."""
        folder = posixpath.dirname(settings.path)
        for key, patterns in (("legacy", settings.legacy), ("ignore", settings.ignore)):
            for glob in patterns:
                if folder and not f"{glob}/".startswith((f"{folder}/", "!")):
                    self.errors.add(
                        f"`{key}` names {code(glob)}, outside this included manifest's folder.",
                        f"Move that pattern to {code(root.path)}.",
                        settings.place(key),
                    )


def _joined(lists: Iterable[Iterable[_Item]]) -> tuple[_Item, ...]:
    return tuple(itertools.chain.from_iterable(lists))


def _with_unique_names(
    suites: Sequence[Suite], root: str, errors: ManifestErrors
) -> tuple[Suite, ...]:
    """Where services each have a `unit`, those of included manifests take their folder's name."""
    uses = Counter(suite.name.casefold() for suite in suites)
    named: dict[str, Suite] = {}
    for suite in suites:
        if uses[suite.name.casefold()] > 1 and suite.place.file != root:
            folder = suite.place.file.rpartition("/")[0]
            suite = suite._replace(name=".".join([*re.findall(r"\w[\w-]*", folder), suite.name]))
        earlier = named.setdefault(suite.name.casefold(), suite)
        if earlier is not suite:
            errors.add(
                f"Duplicate suite {code(suite.name)}: it is also at {earlier.place}.",
                "Rename one of them.",
                suite.place,
            )
    return tuple(named.values())


def is_markdown(path: str) -> bool:
    return ending(path) in MARKDOWN_ENDINGS


def is_includable(path: str) -> bool:
    return ending(path) in MARKDOWN_ENDINGS + YAML_ENDINGS


def _remedy_for_miss(path: str, tree: Tree) -> str:
    close = nearest(path[:200], filter(is_includable, tree.paths))
    return f"Did you mean {code(close)}?" if close else "Correct the path."


def _how_to_add_a_law(path: str) -> str:
    if is_markdown(path):
        return (
            "Write a heading such as `## LAW-stock-non-negative` with `- Severity: S1` below it, "
            "or a table with ID and Severity columns."
        )
    return (
        "Remove the `# ` before a draft that `init` wrote, or add a law: "
        "`laws: {LAW-stock-non-negative: {severity: S1}}`."
    )
