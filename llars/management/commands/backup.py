from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from llars.backup.writing import write_backup
from scenarios.management import base


class Command(base.Command):
    help = "Writes everything into one file. The server may keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, **options: Any) -> None:
        manifest = write_backup(options["file"], self.progress("rows"))
        self.stdout.write(f"Wrote {options['file']}: {manifest.summary()}.")
        self.tell(
            "This file is confidential, and not encrypted. It holds all texts, votes and accounts, "
            "and the secret key, which opens the stored model keys."
        )
