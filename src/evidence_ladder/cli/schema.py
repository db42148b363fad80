"""Print the JSON Schema of the manifest, for editors, or of the verdict, for programs."""

from argparse import ArgumentParser, Namespace
from importlib.resources import files

from evidence_ladder.cli.output import add_output_flags, emit

EXAMPLES = """\
  evidence-ladder schema manifest --output laws.schema.json
  evidence-ladder schema verdict
"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("document", type=str.lower, choices=("manifest", "verdict"))
    add_output_flags(parser)


def run(arguments: Namespace) -> int:
    schema = files("evidence_ladder") / "schemas" / f"{arguments.document}.json"
    emit(schema.read_text(encoding="utf-8"), arguments)
    return 0
