"""Print the JSON Schema of the manifest, for editors, or of the verdict, for programs."""

from argparse import ArgumentParser, Namespace
from importlib.resources import files

from evidence_ladder.cli.output import add_output_flags, emit, emit_json
from evidence_ladder.store.verdict import verdict_schema

EXAMPLES = """\
  evidence-ladder schema manifest --output laws.schema.json
  evidence-ladder schema verdict
"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("document", type=str.lower, choices=("manifest", "verdict"))
    add_output_flags(parser)


def run(arguments: Namespace) -> int:
    if arguments.document == "verdict":
        emit_json(verdict_schema(), arguments)
    else:
        emit(
            files("evidence_ladder").joinpath("schemas/manifest.json").read_text("utf-8"), arguments
        )
    return 0
