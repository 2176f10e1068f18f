from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.utils import translation

from evaluation.management.options import add_output, add_selection, selected
from evaluation.management.output import output_to
from evaluation.report.formats import FORMATS, ReportQuery
from scenarios.management import base
from scenarios.shapes import parse


class Command(base.Command):
    help = "Writes a scenario's methods report."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("id", type=int, help="the scenario's id")
        parser.add_argument(
            "--format", choices=FORMATS, help="the file format (default: the extension of --output, or html)"
        )
        add_selection(parser, "human")
        parser.add_argument(
            "--epsilon", type=float, help="the margin of the alt-test (default: 0.2, or 0.1 for a crowd)"
        )
        parser.add_argument("--model", metavar="NAME", help="the model to correct in the findings")
        parser.add_argument(
            "--by", metavar="KEY", help="compare the findings by a metadata key, source or speaker"
        )
        parser.add_argument(
            "--sample", choices=["voted"], help="take the items that people labelled as the random sample"
        )
        parser.add_argument(
            "--language",
            choices=dict(settings.LANGUAGES),
            default="en",
            help="the report's language (default: en)",
        )
        add_output(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        scenario = self.scenario(options["id"])
        path = options["output"] and Path(options["output"])
        ending = path.suffix.lower().lstrip(".") if path else ""
        chosen = {
            "format": options["format"] or (ending if ending in FORMATS else "html"),
            **{name: options[name] for name in ("pseudonyms", "model", "by", "sample")},
        }
        if options["epsilon"] is not None:
            chosen["epsilon"] = options["epsilon"]
        query = parse(ReportQuery, selected(options) | chosen)
        with (
            output_to(path, self.stdout, query.format, is_text=query.format != "zip") as write,
            translation.override(options["language"]),
        ):
            write([query.write(scenario)])
        if path:
            self.tell(f"Wrote {path}.")
