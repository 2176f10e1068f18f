"""Imports votes that were collected elsewhere. The whole file is checked before anything is written.

An interrupted import is finished by importing the same file again.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from tempfile import TemporaryFile

from django.utils.translation import gettext as _

from labeling.importing.readers.vote_files import VoteChoices, open_votes, rows_of
from labeling.importing.readers.vote_table import Row
from labeling.importing.vote_checks import VoteCheck
from labeling.importing.vote_comparison import Outcome
from labeling.importing.vote_raters import NamedRaters
from labeling.importing.vote_rows import RaterRows, VoteRowReader
from labeling.importing.vote_spool import Spool
from labeling.importing.vote_steps import VoteWriter
from labeling.models import Rater, UnfinishedVoteImport
from labeling.names import listed
from labeling.voting.write import Decision
from scenarios.background.steps import Reporter, step
from scenarios.models import BackgroundTask, Scenario
from scenarios.shapes import Warnings
from scenarios.status import check_not_archived

VOTES_PER_TRANSACTION = 4_000
ROWS_LISTED = 20
# Commands print this note of an error.
PARTLY_STORED = "Some of the votes are stored. Import the file again to store the others."


@dataclass
class VoteImport:
    raters: int = 0
    created: int = 0
    changed: int = 0
    unchanged: int = 0


@dataclass(eq=False)
class Plan:
    """The decisions to write for one rater. Kept for programs that were written against 0.1.0."""

    rater: Rater
    given: RaterRows
    decisions: list[Decision]


def import_votes(
    scenario: Scenario,
    data: bytes,
    mapping: Mapping[str, str],
    warnings: Warnings,
    *,
    sheet: str = "",
    dry_run: bool = False,
    report: Reporter | None = None,
    task: BackgroundTask | None = None,
) -> VoteImport:
    choices = VoteChoices(list(mapping.items()), sheet)
    return import_votes_with(scenario, data, choices, warnings, dry_run=dry_run, report=report, task=task)


def import_votes_with(
    scenario: Scenario,
    data: bytes,
    choices: VoteChoices,
    warnings: Warnings,
    *,
    dry_run: bool = False,
    report: Reporter | None = None,
    task: BackgroundTask | None = None,
) -> VoteImport:
    """With `task`, a second call after a crash also counts the votes that the first call stored."""
    check_not_archived(scenario)
    reader, digest = VoteRowReader(scenario), digest_of(data, choices)
    rows = rows_of(open_votes(data, choices, reader.expected(), warnings), warnings)
    with checked_votes(scenario, reader, rows, digest, warnings) as check:
        planned, raters = _first_counts(task, check, digest) if task else check.counts, check.named.raters
        writer = VoteWriter(
            scenario, reader, raters, digest, check.of_new_raters, check.of_stored_raters, report
        )
        try:
            if not dry_run:
                writer.write(task)
        except BaseException as error:
            if writer.is_visible:
                error.add_note(PARTLY_STORED)
            raise
    if overruled := [*check.overruled, *(number for number, _outcome in writer.overruled)]:
        cause = _(
            "Votes that were not imported because their raters made a different decision on the labeling "
            "page during the import: %(count)d. They are in these rows: %(rows)s."
        )
        warnings.add(cause % {"count": len(overruled), "rows": listed(sorted(set(overruled)), ROWS_LISTED)})
    counts = planned - Counter(outcome for _number, outcome in writer.overruled)
    unchanged = counts[Outcome.UNCHANGED] + len(overruled)
    return VoteImport(len(raters), counts[Outcome.NEW], counts[Outcome.CHANGED], unchanged)


@contextmanager
def checked_votes(
    scenario: Scenario, reader: VoteRowReader, rows: Iterable[Row], digest: str, warnings: Warnings
) -> Iterator[VoteCheck]:
    """Checks the rows. Within the block, the check's spools have the votes that are to be written."""
    resumes = UnfinishedVoteImport.objects.filter(scenario=scenario, digest=digest).exists()
    with TemporaryFile() as one_file, TemporaryFile() as other_file:
        check = VoteCheck(
            reader, NamedRaters(scenario, warnings), warnings, resumes, Spool(one_file), Spool(other_file)
        )
        check.run(rows, VOTES_PER_TRANSACTION)
        yield check


def digest_of(data: bytes, choices: VoteChoices) -> str:
    """Identifies an import, so that the same file with the same choices resumes it."""
    more = [choices.separator, choices.header_row, choices.rater]
    digest = hashlib.sha256(
        json.dumps([sorted(choices.columns), choices.sheet, *(more if any(more) else ())]).encode()
    )
    digest.update(data)
    return digest.hexdigest()


def what_is_stored(task: BackgroundTask) -> str:
    """Says whether a task that crashed has stored some of its votes."""
    started = UnfinishedVoteImport.objects.filter(
        scenario=task.scenario_id, digest=task.checkpoint.get("digest", "")
    )
    return (
        _("Some of the votes are stored. Import the file again to store the others.")
        if started.exists()
        else ""
    )


def _first_counts(task: BackgroundTask, check: VoteCheck, digest: str) -> Counter[Outcome]:
    with step(task, pauses=False):
        task.checkpoint["digest"] = digest
        now = {outcome.name: count for outcome, count in check.counts.items()}
        counts = Counter(
            {Outcome[name]: count for name, count in task.checkpoint.setdefault("counts", now).items()}
        )
        overruled = task.checkpoint.setdefault("overruled", len(check.overruled))
    # Votes that people overruled between the two calls were counted as new or changed.
    for _vote in range(len(check.overruled) - overruled):
        counts[Outcome.NEW if counts[Outcome.NEW] else Outcome.CHANGED] -= 1
    return counts
