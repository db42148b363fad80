"""Reading a law from the free text of a card's fields or of a catalog's cells."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from typing import NamedTuple
from unicodedata import normalize

from evidence_ladder.manifest import paths
from evidence_ladder.manifest.entries import (
    ID,
    Form,
    LawEntry,
    is_term,
    parse_severity,
    severity_remedy,
)
from evidence_ladder.manifest.fields import Origin
from evidence_ladder.manifest.markdown import plain
from evidence_ladder.manifest.prose import SEPARATOR, is_placeholder, mentioned
from evidence_ladder.model.laws import FilePattern, Level, Selector, Severity
from evidence_ladder.model.place import Place
from evidence_ladder.model.words import code

_NOTE = re.compile(r"[(（][^()（）]*[)）]")
_LONGEST = 80
_LEADING_ID = re.compile(rf"[\W_]{{0,8}}(?:\d[\d.]{{0,8}}[.)]?\s+)?({ID})")
_JAPANESE_AFTER_ASCII = re.compile(r"(?<=[a-zA-Z0-9])[\u3040-\u9fff]")
_HYPHENS = str.maketrans("\u2010\u2011\u2212", "---", "\u00ad\u200b\u200c\u200d\u2060\ufeff")
_DASH_AFTER_PREFIX = re.compile(r"[\W\d_]{0,16}[A-Za-z]{2,}([\u2012-\u2015\u2043\u2500\u30fc])")
_CODE_OR_NOTE = re.compile(r"`([^`]+)`|(?!(?<=\S)\([\w.* \\]*\|)[(（][^()（）]*[)）]")
_LINK_OR_BOLD = re.compile(r"\[([^\[\]]*)\]\([^()]*\)|(?<![\w/*])\*\*([^*/][^*]*)\*\*")
_GROUP = re.compile(r"\{[^{}]*\}|\([^()]*\)")
_BETWEEN_NAMES = re.compile(r" (?:(?:and|[/+&]) )?")
_OTHER_LABEL = re.compile(r"[\w *]{1,40}[:：]")
_TEST_KEY = re.compile(r"\W{0,2}(L[123]|violation)\W{0,2}[:：](?!:)", re.IGNORECASE)


class Label(Enum):
    """Each value lists the spellings, less their spaces and punctuation."""

    ID = "id lawid termid law term 法則id 用語id 識別子"
    SEVERITY = "severity importance sev 重要度 重大度 深刻度 重篤度"
    STATEMENT = "statement ステートメント 記述 宣言 命題 内容"
    DESCRIPTION = "description meaning summary 説明 意味 定義 概要"
    OWNER = "owner owners オーナー 責任者 担当 担当者 所有者 担当チーム"
    TERMS = "terms relatedterms 用語 関連用語 参照用語 語彙 関連term 参照term"
    FILES = "files 対象ファイル"
    TEST = "test tests テスト 検証テスト"
    UNIT_TEST = "unittest unittests l1test l1tests 単体テスト ユニットテスト"
    INTEGRATION_TEST = "integrationtest integrationtests l2test l2tests 統合テスト 結合テスト"
    FAILURE_TEST = "failureinjection l3test l3tests 失敗注入 障害注入"
    VIOLATION_TEST = "violationtest violationtests 違反テスト 違反時テスト"
    TELEMETRY = "telemetry テレメトリ テレメトリー メトリクス"
    TYPE = "type 種別"
    OBSERVATION = "observation observablefields 観測写像"
    SCOPE = "scope 適用範囲"
    SOURCE = "source 発見元"
    FILE = "file ファイル"


_BY_SPELLING = {spelling: label for label in Label for spelling in label.value.split()}


def label_of(text: str) -> Label | None:
    """`**Terms (required)**` and `重要度 / Severity` alike."""
    if len(text) > _LONGEST:
        return None
    name = plain(text)
    for part in (without_notes(name), *name.split("/")):
        if label := _BY_SPELLING.get(re.sub(r"[\W_]", "", normalize("NFKC", part)).lower()):
            return label
    return None


def without_notes(text: str) -> str:
    """Less whatever stands in parentheses."""
    return _NOTE.sub(" ", text).strip()


_TEST_LEVELS = {
    Label.TEST: None,
    Label.VIOLATION_TEST: None,
    Label.UNIT_TEST: Level.L1,
    Label.INTEGRATION_TEST: Level.L2,
    Label.FAILURE_TEST: Level.L3,
}


class Value(NamedTuple):
    """One line of a field, or one cell, still in Markdown."""

    label: Label
    text: str
    line: int


def with_plain_hyphens(text: str) -> str:
    """Plain text. A dash after an id's prefix was meant as a hyphen, and so were those like it."""
    text = normalize("NFKC", plain(text)).translate(_HYPHENS)
    dash = _DASH_AFTER_PREFIX.match(text)
    return re.sub(rf"(?<=[A-Za-z0-9]){dash[1]}(?=\w)", "-", text) if dash else text


def leading_id(text: str) -> str | None:
    """Return the id that a heading or a cell starts with, after any emoji, bracket or number."""
    found = _LEADING_ID.match(with_plain_hyphens(text[:500]))
    return _JAPANESE_AFTER_ASCII.split(found[1])[0] if found else None


def severity_in(text: str) -> Severity | None:
    """`S0 (Critical)` has one. A template's `S0 | S1 | S2` has none."""
    words = re.findall(r"[A-Za-z0-9]+(?:\.\d)?", normalize("NFKC", without_notes(plain(text))))
    others = {word.upper() for word in words if re.fullmatch(r"[Ss]\d", word)}
    severity = parse_severity(words[0]) if words else None
    return severity if others <= {severity} else None


def read_fields(
    id: str, line: int, form: Form, values: Sequence[Value], origin: Origin
) -> LawEntry:
    under: dict[Label | None, list[Value]] = defaultdict(list)
    for value in values:
        under[value.label].append(value)
    stated = [value for value in under[Label.SEVERITY] if not is_placeholder(plain(value.text))]
    sources = [value for value in under[Label.SOURCE] if not _OTHER_LABEL.match(value.text)]
    entry = LawEntry(
        id,
        Place(origin.path, line),
        form,
        is_term(id),
        _severity(id, stated, origin),
        _sentence(under[Label.STATEMENT]) or _sentence(under[Label.DESCRIPTION]),
        _sentence(under[Label.OWNER]),
        files=tuple(_files(under[Label.FILES], origin)),
        terms=tuple(term for value in under[Label.TERMS] for term in _terms(value.text)),
        tests=tuple(test for value in values for test in _tests(value, origin)),
        signals=tuple(name for value in under[Label.TELEMETRY] for name in _signals(value.text)),
        scope=_paths(under[Label.SCOPE], origin),
        source=_paths(under[Label.FILE] or sources, origin),
        has_error=bool(stated),
    )
    if not entry.is_term:
        return entry
    observations = (_sentence([value]) for value in under[Label.OBSERVATION])
    return entry._replace(
        type=_sentence(under[Label.TYPE][:1]), observation=tuple(filter(None, observations))
    )


def _files(values: Sequence[Value], origin: Origin) -> Iterator[FilePattern]:
    for value in values:
        for name in _names(value.text):
            yield paths.file_pattern(name, Place(origin.path, value.line), origin)


def _severity(id: str, values: Iterable[Value], origin: Origin) -> Severity | None:
    first = None
    for value in values:
        place, severity = Place(origin.path, value.line), severity_in(value.text)
        if severity is None:
            text = plain(value.text)
            origin.errors.add(
                f"The severity of {id} cannot be {code(text)}.", severity_remedy(text), place
            )
        elif first and severity is not first:
            origin.errors.add(
                f"{id} has two severities, {first} and {severity}.",
                "Remove one. If this is another law, give it a heading that starts with its id.",
                place,
            )
        first = first or severity
    return first


def _sentence(values: Iterable[Value]) -> str | None:
    text = " ".join(plain(value.text) for value in values).strip()
    return None if is_placeholder(text) else text


def _paths(values: Iterable[Value], origin: Origin) -> tuple[FilePattern, ...]:
    texts = ((_LINK_OR_BOLD.sub(r" \1\2 ", value.text), value.line) for value in values)
    return mentioned(((text, Place(origin.path, line)) for text, line in texts), origin)


def _signals(text: str) -> Iterator[str]:
    return (name.replace("\\|", "|") for name in _names(text) if not name.startswith("{"))


def _names(text: str) -> list[str]:
    """What is set as code, or else looks like code. `TBD` is no signal, though sources hold it."""
    names = []
    for index, piece in enumerate(_CODE_OR_NOTE.split(text)):
        if index % 2:
            names.append((piece or "").strip())
        else:
            names += (name for part in SEPARATOR.split(piece) for name in _unquoted_names(part))
    return [name for name in names if not is_placeholder(name)]


def _unquoted_names(text: str) -> list[str]:
    """Return one name, or several with only spaces or an `and` between them. Prose holds none."""
    for words in ([text], _BETWEEN_NAMES.split(text.strip())):
        names = list(map(_undecorated, words))
        if all(map(_looks_like_code, names)):
            return names
    return []


def _undecorated(text: str) -> str:
    """Unlike `plain`, this keeps the stars of a glob."""
    name = text.strip().rstrip(".。").replace("\\_", "_").replace("\\*", "*")
    wrapped = re.fullmatch(r"\*\*([^*/].*)\*\*|\[([^\[\]]+)\]", name)
    return wrapped[1] or wrapped[2] if wrapped else name


def _looks_like_code(name: str) -> bool:
    if re.search(r"[\s<]", _GROUP.sub("", name.partition("::")[0])) or not re.search(
        r"[^\W_]", name
    ):
        return False
    return bool(re.search(r"[._/]|::|^[Tt]est|^[a-z]{2,}[A-Z][a-z]", name))


def _terms(text: str) -> Iterator[str]:
    for part in SEPARATOR.split(without_notes(plain(text.replace("<br", ",<br")))):
        for word in part.split():
            term = leading_id(word)
            if term and (is_term(term) or term.partition("-")[0].isupper()):
                yield term


def _tests(value: Value, origin: Origin) -> Iterator[Selector]:
    if value.label not in _TEST_LEVELS:
        return
    text, level = value.text, _TEST_LEVELS[value.label]
    violation = value.label is Label.VIOLATION_TEST
    if key := _TEST_KEY.match(text):
        text, level = text[key.end() :], Level.__members__.get(key[1].upper())
        violation = level is None
    for name in _names(text):
        selector = paths.in_any_file(name)
        yield paths.selector(selector, Place(origin.path, value.line), origin, level, violation)
