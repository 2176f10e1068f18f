from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from labeling.importing.finished_study import import_study
from labeling.importing.readers.studies.export import Kind, Role
from labeling.importing.readers.studies.study import StudyChoices
from labeling.management.importing import ImportCommand
from scenarios.files import read_file
from scenarios.team import find_user


class Command(ImportCommand):
    help = (
        "Creates a scenario with labels, items, raters and votes from an export of Label Studio, doccano or "
        "Mechanical Turk, or from a sheet with a column for each rater. Prints its id."
    )
    map_help = f"{ImportCommand.map_help}. The fields are {', '.join(Role.values)}"

    def add_arguments(self, parser: ArgumentParser) -> None:
        self.add_file_arguments(parser)
        owner_help = "username of the researcher who will own the scenario"
        parser.add_argument("--owner", required=True, metavar="NAME", help=owner_help)
        parser.add_argument("--name", default="", help="the scenario's name (default: the file's)")
        parser.add_argument("--answers", choices=Kind.values, help="what the answers are (default: detected)")
        parser.add_argument("--question", default="", help="the question to import, if the file has several")
        parser.add_argument("--missing", default="", help="answers that mean no answer, such as 98,99")
        parser.add_argument("--order", default="", help="the words of a scale, such as low,medium,high")

    def handle(self, *args: Any, **options: Any) -> None:
        owner, path = find_user(options["owner"]), Path(options["file"])
        given = {name: options[name] for name in StudyChoices.model_fields if options.get(name)}
        choices = StudyChoices(columns=options["map"], **given)
        with self.warnings() as warnings, self.progress_bar("rows") as report:
            result = import_study(
                path.name,
                read_file(path),
                owner,
                warnings,
                choices,
                dry_run=options["dry_run"],
                report=report,
            )
        summary = "Items: {items}. Raters: {raters}. Votes: {votes}. Answers: {answers}.".format(**result)
        if options["dry_run"]:
            self.report(summary, dry_run=True)
        else:
            self.tell(summary)
            self.stdout.write(str(result["scenario"]))
