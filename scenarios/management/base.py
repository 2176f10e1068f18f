import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from scenarios.errors import Refusal
from scenarios.models import Scenario
from scenarios.shapes import Warnings

SECONDS_BETWEEN_REPORTS = 1.5


class Command(BaseCommand):
    """A command that ends on a refusal with its message, and without a traceback."""

    requires_system_checks: list[str] = []

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(str(refusal)) from refusal

    def scenario(self, scenario_id: int) -> Scenario:
        scenario = Scenario.objects.filter(pk=scenario_id).first()
        if scenario is None:
            raise CommandError(f"There is no scenario with the id {scenario_id}.")
        return scenario

    def tell(self, message: str) -> None:
        """To standard error, which keeps standard output to the result, but not in an error's colour."""
        self.stderr.write(message, style_func=str)

    def progress(self, noun: str) -> Callable[[int, int], None]:
        """Silent for work that is soon over."""
        last = time.monotonic()

        def report(done: int, total: int) -> None:
            nonlocal last
            if time.monotonic() - last > SECONDS_BETWEEN_REPORTS:
                last = time.monotonic()
                self.tell(f"{done:,} of {total:,} {noun} written")

        return report

    @contextmanager
    def warnings(self) -> Iterator[Warnings]:
        """Printed on a refusal too, since a misspelt key often explains a missing one."""
        warnings: Warnings = set()
        try:
            yield warnings
        finally:
            for warning in sorted(warnings):
                self.stderr.write(f"Warning: {warning}", style_func=self.style.WARNING)
