from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from evaluation.exports import Export
from evaluation.exports.formats import FORMATS, ending_of
from evaluation.exports.tables import TABLES
from evaluation.management.options import add_output, add_selection, selected
from evaluation.management.output import output_to
from scenarios.management import base
from scenarios.shapes import parse


class Command(base.Command):
    help = "Exports a scenario's votes, or another table of its results."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("id", type=int, help="the scenario's id")
        parser.add_argument(
            "--format", choices=FORMATS, help="the file format (default: the extension of --output, or csv)"
        )
        parser.add_argument(
            "--table", choices=TABLES, default="votes", help="the table to export (default: %(default)s)"
        )
        parser.add_argument(
            "--columns", metavar="A,B", help="only these columns, in this order (default: all)"
        )
        add_selection(parser, "all")
        add_output(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        scenario = self.scenario(options["id"])
        path = options["output"] and Path(options["output"])
        by_ending = {ending_of(name): name for name in FORMATS}
        chosen = {
            "format": options["format"]
            or by_ending.get(path.suffix.lower().lstrip(".") if path else "", "csv"),
            **{name: options[name] for name in ("table", "columns", "pseudonyms")},
        }
        export = parse(Export, selected(options) | chosen)
        # The bar would mix with the rows, if they go to the terminal too.
        has_bar = bool(path) or (self.stderr.isatty() and not self.stdout.isatty())
        with (
            output_to(path, self.stdout, export.format, is_text=FORMATS[export.format].is_text) as write,
            self.progress_bar("items", is_shown=has_bar) as report,
        ):
            write(export.write(scenario, report=report))
        if path:
            self.tell(f"Wrote {path}.")
