from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from labeling.crowd.barring import bars_of
from llars.accounts.erasing import consequences_of_erasing, erase_people
from llars.accounts.models import User
from scenarios.db.transactions import write_transaction
from scenarios.management import base
from scenarios.team import find_user


class Command(base.Command):
    help = "Erases an account permanently. Its votes are kept under a pseudonym."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="the user name of the account, or a crowd worker's ID")
        parser.add_argument(
            "--worker", action="store_true", help="take the name as a worker's ID, even if an account has it"
        )
        parser.add_argument(
            "--yes",
            action="store_true",
            help="erase the account; without this flag, only show what would happen",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        name = options["name"]
        # A worker is a separate guest in each study, and all of them are erased.
        people: list[Any] = list(User.objects.filter(participant__worker_id=name))
        bars = bars_of(name)
        if not self._means_worker(name, is_known=bool(people or bars), only_workers=options["worker"]):
            people, bars = [find_user(name)], bars.none()
        consequences = consequences_of_erasing(people)
        consequences.goes += [
            f"The hash of the worker ID in “{one.scenario}”. The worker can then start that study again."
            for one in bars
        ]
        if consequences.obstacles:
            raise CommandError("\n".join(consequences.obstacles))
        self.tell("\n- ".join(["What is deleted:", *consequences.goes]))
        self.tell("\n- ".join(["What is kept:", *consequences.stays]))
        if not options["yes"]:
            raise CommandError("Nobody was erased. Add --yes to erase the account. This cannot be undone.")
        with write_transaction():
            erase_people(people)
            bars.update(barred="")
        self.stdout.write("The person was erased.")

    def _means_worker(self, name: str, *, is_known: bool, only_workers: bool) -> bool:
        if only_workers and not is_known:
            raise CommandError(f"No crowd worker has the ID “{name}”.")
        if is_known and (only_workers or not User.objects.filter(username=name).exists()):
            return True
        if is_known:
            self.tell("This is about the account. For the crowd worker who has this ID, add --worker.")
        return False
