"""What cards call their fields, and catalogs their columns, in English and in Japanese."""

import re
from enum import Enum
from unicodedata import normalize

from evidence_ladder.manifest.markdown import plain

_NOTE = re.compile(r"[(（][^()（）]*[)）]")
_LONGEST = 80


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
