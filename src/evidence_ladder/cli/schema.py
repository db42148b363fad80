"""Print the JSON Schema of the manifest, of the verdict or of an amendment."""

from argparse import ArgumentParser, Namespace
from importlib.resources import files

from evidence_ladder.cli.output import add_output_flags, emit, emit_json
from evidence_ladder.manifest.amendments import amendment_schema
from evidence_ladder.store.verdict import verdict_schema

EXAMPLES = """\
  evidence-ladder schema manifest --output laws.schema.json
  evidence-ladder schema verdict
"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("document", type=str.lower, choices=("manifest", "verdict", "amendment"))
    add_output_flags(parser)


def run(arguments: Namespace) -> int:
    if arguments.document == "verdict":
        emit_json(verdict_schema(), arguments)
    elif arguments.document == "amendment":
        emit_json(amendment_schema(), arguments)
    else:
        emit(
            files("evidence_ladder").joinpath("schemas/manifest.json").read_text("utf-8"), arguments
        )
    return 0
