import threading
import time
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from django.core.management.base import CommandError
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from copilot.costs import as_money
from copilot.models.versions import title_of
from copilot.provider.faults import in_words
from copilot.runs import status
from copilot.runs.control import start_run, stop_run
from copilot.runs.estimate import Estimate, estimates_of, expected_cost
from copilot.runs.leases import lease_those_with_work
from copilot.runs.status import RunState, run_of
from scenarios import limits
from scenarios.access import refresh_scenario
from scenarios.management import base
from scenarios.models import Scenario
from scenarios.team import find_user

SECONDS_BETWEEN_LOOKS = 0.3
PAUSE_PER_SECOND_OF_LOOKING = 5
SECONDS_BETWEEN_LINES = 10
CAUSES_LISTED = 10


class Command(base.Command):
    help = (
        "Runs a scenario's co-pilot and LLM assessors until all units are processed, or on one phase. "
        "Resumes a stopped run and retries failed calls."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("id", type=int, help="the id of the scenario")
        parser.add_argument(
            "--phase", action="append", help="the id or name of a phase to run on (default: all items)"
        )
        parser.add_argument(
            "--prompt",
            action="append",
            default=[],
            help="a prompt; may be repeated (default: the chosen one)",
        )
        parser.add_argument(
            "--model",
            action="append",
            default=[],
            help="a model connection; may be repeated (default: all of the scenario's models)",
        )
        parser.add_argument(
            "--budget",
            type=float,
            help="the most that the run may cost in total, including what it has already spent",
        )
        parser.add_argument(
            "--owner", metavar="NAME", help="the researcher whose own model connections the run may use"
        )
        parser.add_argument(
            "--estimate",
            action="store_true",
            help="only estimate the calls, tokens and cost, and send nothing",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        scenario = self.scenario(options["id"])
        selection = {"phase": options["phase"], "prompts": options["prompt"], "models": options["model"]}
        selection["by"] = find_user(options["owner"]) if options["owner"] else None
        say = self.stdout.write if options["estimate"] else self.tell
        estimates = estimates_of(scenario, **selection)
        for one in estimates:
            say(
                f"{_name_of(one)}: {one.calls:,} calls to {one.host}, "
                f"with about {one.prompt_tokens:,} input tokens and {one.reply_tokens:,} output tokens."
                + ("" if one.cost is None else f" Expected cost: {as_money(one.cost)}.")
            )
        if len(estimates) > 1 and (total := expected_cost(estimates)) is not None:
            say(f"Expected cost in all: {as_money(total)}.")
        if options["estimate"]:
            return
        group = start_run(scenario, **selection, budget=options["budget"])
        keys = list(group.runs.values_list("pk", flat=True))
        try:
            self._work(scenario, keys)
        except KeyboardInterrupt:
            stop_run(scenario, keys)
            raise CommandError("The run was stopped. Repeat the command to resume it.") from None
        self._report(_progress_of(scenario, keys), len(keys))

    def _work(self, scenario: Scenario, keys: Collection[int]) -> None:
        """Processes the run's jobs. It shares each connection with the workers, if there are any."""
        from copilot.runs.worker import make_calls

        ending = threading.Event()
        working: list[Future[None]] = []
        columns = (BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), TextColumn("{task.description}"))
        console = Console(stderr=True)
        bar = Progress(*columns, console=console, disable=not console.is_terminal, transient=True)
        task, last_report = bar.add_task(""), time.monotonic()
        with ThreadPoolExecutor(limits.MODELS_PER_SCENARIO + 1) as threads, bar:
            try:
                looked = time.monotonic()
                while (run := _progress_of(scenario, keys)).state == RunState.RUNNING:
                    # Counting a large corpus takes a while, and must leave the processor to the calls.
                    pause = max(
                        SECONDS_BETWEEN_LOOKS, PAUSE_PER_SECOND_OF_LOOKING * (time.monotonic() - looked)
                    )
                    own = [one.version.connection_id for one in run.parts]
                    working += [
                        threads.submit(make_calls, *lease, ending) for lease in lease_those_with_work(own)
                    ]
                    for ended in [one for one in working if one.done()]:
                        working.remove(ended)
                        ended.result()
                    bar.update(
                        task,
                        completed=run.done + run.failed,
                        total=run.total,
                        description=f"{run.tokens:,} tokens",
                    )
                    if bar.disable and time.monotonic() - last_report > SECONDS_BETWEEN_LINES:
                        last_report = time.monotonic()
                        self.tell(f"{run.done:,} of {run.total:,} done")
                    time.sleep(pause)
                    looked = time.monotonic()
                    refresh_scenario(scenario)
            finally:
                ending.set()

    def _report(self, run: status.Progress, started: int) -> None:
        cost = "" if run.cost is None else f" Cost so far: {as_money(run.cost)}."
        self.stdout.write(
            f"{run.done:,} of {run.total:,} done, {run.failed:,} failed, {run.tokens:,} tokens.{cost}"
        )
        if run.cost_is_estimated:
            self.tell(
                "The provider reports no token counts, so the cost is estimated from the texts' length."
            )
        for one in run.parts:
            causes = Counter(one.failures.values_list("cause", "detail") if one.failed else ())
            for (cause, detail), count in causes.most_common(CAUSES_LISTED):
                self.tell(f"{_name_of(one)}: {count:,} failed. {in_words(cause, detail)}")
        if run.is_at_its_budget and run.budgets:
            group = run.budgets[0]
            raise CommandError(
                f"The run stopped at its budget of {as_money(group.budget or 0)}, and has spent "
                f"{as_money(group.spent)}. Repeat the command with a higher --budget to resume it."
            )
        if run.state != RunState.FINISHED or len(run.parts) < started:
            raise CommandError(run.message or "The run was stopped, or its prompt changed.")


def _progress_of(scenario: Scenario, keys: Collection[int]) -> status.Progress:
    return status.Progress([one for one in run_of(scenario).runs if one.stored and one.stored.pk in keys])


def _name_of(one: Estimate | status.ModelRun) -> str:
    name = title_of(one.name, one.prompt)
    return f"{name} on {one.phase}" if one.phase else name
