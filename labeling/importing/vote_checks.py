"""Checks the rows of a votes table against the scenario and its stored votes, before anything is written."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from django.db.models import Exists, OuterRef
from django.utils.translation import gettext as _

from labeling.importing.readers.vote_table import Row
from labeling.importing.vote_comparison import Outcome, compared
from labeling.importing.vote_raters import NamedRaters
from labeling.importing.vote_rows import GivenVote, VoteRowReader, fault_in, row_fault
from labeling.importing.vote_spool import Spool, by_vote
from labeling.models import Rater, Vote
from scenarios import limits
from scenarios.db.chunks import in_chunks
from scenarios.errors import Conflict, Fault, InvalidInput
from scenarios.shapes import Warnings

# Each fault with its row. A fault of a wide table's row is found once for each of its cells, and listed once.
Found = dict[Fault, int]
ROWS_NAMED = 5


@dataclass
class VoteCheck:
    """Finds every fault and conflict in a table, and puts the votes to be written into the spools."""

    reader: VoteRowReader
    named: NamedRaters
    warnings: Warnings
    # Whether this file passed the check before. Decisions that contradict it were then made since.
    resumes: bool
    of_new_raters: Spool
    of_stored_raters: Spool
    # The number of votes for each rater's place and outcome.
    by_rater: Counter[tuple[int, Outcome]] = field(default_factory=Counter)
    overruled: list[int] = field(default_factory=list)
    incomplete: int = 0
    # The rows whose label is not meant for the span's speaker, as many as a warning names, and their number.
    unfitting_rows: list[int] = field(default_factory=list)
    unfitting: int = 0
    faults: Found = field(default_factory=dict)
    conflicts: Found = field(default_factory=dict)
    # The models that have been run, each with whether its conflict has been recorded.
    run_models: dict[int, bool] = field(default_factory=dict)

    @property
    def counts(self) -> Counter[Outcome]:
        counts: Counter[Outcome] = Counter()
        for (_place, outcome), count in self.by_rater.items():
            counts[outcome] += count
        return counts

    def run(self, rows: Iterable[Row], batch_size: int) -> None:
        models = self.named.scenario.raters.filter(kind=Rater.Kind.LLM)
        own = Vote.objects.filter(rater=OuterRef("pk"), decided_at__isnull=False)
        self.run_models = dict.fromkeys(models.filter(Exists(own)).values_list("pk", flat=True), False)
        for batch in in_chunks(self._votes(rows), _cost_of, batch_size):
            if not self.faults:
                self._compare(batch)
                unfitting = [vote.numbers[0] for vote in batch if not self.reader.fits_speaker(vote)]
                self.unfitting += len(unfitting)
                self.unfitting_rows = [*self.unfitting_rows, *unfitting][:ROWS_NAMED]
        for refusal, found in ((InvalidInput, self.faults), (Conflict, self.conflicts)):
            if found:
                raise refusal.of(sorted(found, key=found.__getitem__))
        if self.incomplete:
            cause = _("Incomplete answers, which do not count as done: %(count)d.")
            self.warnings.add(cause % {"count": self.incomplete})
        if self.unfitting:
            cause = _(
                "Votes with a label that is not meant for the span’s speaker: %(count)d, first in these "
                "rows: %(rows)s. They count like any other vote, so check that they name the right spans."
            )
            self.warnings.add(
                cause % {"count": self.unfitting, "rows": ", ".join(map(str, self.unfitting_rows))}
            )

    def _votes(self, rows: Iterable[Row]) -> Iterator[GivenVote]:
        for place, unit_id, of_vote in by_vote(self._located(rows)):
            try:
                yield self.reader.vote_of(of_vote, place, self.named.raters[place].kind, unit_id)
            except InvalidInput as refusal:
                if len(self.faults) <= limits.FAULTS_COUNTED:
                    alone = self.reader.faulty_cells(of_vote, unit_id)
                    by_cell = {row_fault([row], cause): row.number for row, cause in alone}
                    self.faults |= by_cell or {row_fault(of_vote, str(refusal)): of_vote[0].number}

    def _located(self, rows: Iterable[Row]) -> Iterator[tuple[int, int, Row]]:
        places: dict[tuple[str, str], int] = {}
        skipped: Counter[bool] = Counter()
        for row in rows:
            if not (self.reader.has_value(row) or row["note"].strip()):
                skipped[bool(row["wide"])] += 1
                continue
            try:
                if (spelling := (row["rater"], row["rater_kind"])) not in places:
                    places[spelling] = self._place_of_rater(row)
                yield places[spelling], self.reader.unit_of(row), row
            except InvalidInput as refusal:
                if spelling in places or row["wide"] != "rater":
                    _record(self.faults, [row.number], str(refusal))
                else:
                    cause = _("Column %(column)s: %(cause)s") % {"column": row["column"], "cause": refusal}
                    self.faults[Fault("file", cause)] = 0
        if skipped[False]:
            cause = _("Rows that were skipped because they have no value: %(count)d.")
            self.warnings.add(cause % {"count": skipped[False]})
        if skipped[True]:
            cause = _("Cells that were skipped because they mark a missing vote, as NA does: %(count)d.")
            self.warnings.add(cause % {"count": skipped[True]})

    def _place_of_rater(self, row: Row) -> int:
        given = self.reader.rater_of(row)
        place = self.named.place_of(given.name, given.kind)
        if self.named.raters[place].kind != given.kind:
            cause = _(
                "The rater “%(name)s” appears both as a person and as a model. Check the column rater_kind."
            )
            _record(self.conflicts, [row.number], cause % {"name": given.name})
        return place

    def _compare(self, batch: list[GivenVote]) -> None:
        raters = self.named.raters
        new = [vote for vote in batch if raters[vote.rater].scenario_id is None]
        self.by_rater.update([(vote.rater, Outcome.NEW) for vote in new])
        self.incomplete += sum(not vote.is_complete for vote in new)
        self.of_new_raters.add(new)
        given = [vote for vote in batch if raters[vote.rater].scenario_id is not None]
        to_write, outcomes = [], []
        for vote, (combined, _stored, outcome) in zip(
            given, compared(given, raters, self.reader), strict=True
        ):
            if outcome is not Outcome.UNCHANGED and self._is_refused(vote, outcome):
                continue
            outcomes.append((vote.rater, outcome))
            self.incomplete += outcome is not Outcome.UNCHANGED and not combined.is_complete
            if outcome is not Outcome.UNCHANGED or vote.assistance:
                to_write.append((*vote[:-1], outcome))
        self.by_rater.update(outcomes)
        self.of_stored_raters.add(to_write)

    def _is_refused(self, vote: GivenVote, outcome: Outcome) -> bool:
        rater = self.named.raters[vote.rater]
        if rater.pk in self.run_models:
            cause = _(
                "“%(name)s” is a model that has already been run in this scenario. "
                "Give the rater in the file another name."
            )
            if not self.run_models[rater.pk]:
                _record(self.conflicts, vote.numbers, cause % {"name": rater.name})
            self.run_models[rater.pk] = True
        elif outcome is not Outcome.OVERRULED:
            return False
        elif self.resumes:
            self.overruled.append(vote.numbers[0])
        else:
            cause = _(
                "“%(name)s” made a different decision on the labeling page. "
                "An import cannot overwrite that decision."
            )
            _record(self.conflicts, vote.numbers, cause % {"name": rater.name})
        return True


def _record(found: Found, numbers: Sequence[int], cause: str) -> None:
    if len(found) <= limits.FAULTS_COUNTED:
        found[fault_in(numbers, cause)] = numbers[0]


def _cost_of(vote: GivenVote) -> int:
    """Returns how many plain votes take as long to write. The co-pilot's columns go through the ORM."""
    return 1 + len(vote.changes.get("note", "")) // 500 + (4 if vote.assistance else 0)
