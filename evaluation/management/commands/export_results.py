from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from evaluation.exports import TABLES, Export
from evaluation.exports.formats import FORMATS
from scenarios.management import base
from scenarios.shapes import parse


class Command(base.Command):
    help = "Writes a scenario's votes or their history."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("id", type=int, help="the scenario's id")
        parser.add_argument("--format", choices=FORMATS, help="by default the ending of --output, or csv")
        parser.add_argument("--raters", choices=["all", "human", "llm"], default="all")
        parser.add_argument("--table", choices=TABLES, default="votes")
        parser.add_argument("--output", type=Path, metavar="FILE", help="by default standard output")

    def handle(self, *args: Any, **options: Any) -> None:
        scenario = self.scenario(options["id"])
        path = options["output"] and Path(options["output"])
        ending = path.suffix.lower().lstrip(".") if path else ""
        chosen = options["format"] or (ending if ending in (*FORMATS, "xlsx") else "csv")
        export = parse(Export, {"format": chosen, "raters": options["raters"], "table": options["table"]})
        if path is None:
            for piece in export.write(scenario):
                self.stdout.write(piece, ending="")
            return
        try:
            with path.open("w", encoding="utf-8", newline="") as file:
                file.writelines(export.write(scenario))
        except OSError as error:
            raise CommandError(f"Cannot write {path}: {error.strerror}.") from error
        self.tell(f"Wrote {path}.")
