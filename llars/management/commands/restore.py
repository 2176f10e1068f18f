from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from llars.backup.restoring import restore_backup
from scenarios.management import base


class Command(base.Command):
    help = "Fills an empty installation from a backup, on SQLite or PostgreSQL."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, **options: Any) -> None:
        manifest = restore_backup(options["file"], self.progress("rows"))
        self.stdout.write(f"Restored {options['file']}: {manifest.summary()}.")
        self.tell("The secret key is now that of the backup. Restart any server or worker that is running.")
