"""Writes a checked votes table in short transactions.

New raters stay hidden until all their votes are stored. The votes of stored raters follow, and each step of
those counts at once. An `UnfinishedVoteImport` exists from the first visible change to the last.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby
from operator import attrgetter

from django.db import connection
from django.utils import timezone
from django.utils.translation import gettext as _

from labeling import hooks
from labeling.assignment.planned import redistribute
from labeling.assignment.raters import free_name
from labeling.importing.staging import keep_alive, one_step, staged
from labeling.importing.vote_comparison import Outcome, compared
from labeling.importing.vote_raters import models_without_votes
from labeling.importing.vote_rows import GivenVote, VoteRowReader
from labeling.importing.vote_spool import Spool
from labeling.items.locks import lock_items, share_items_of
from labeling.models import Assignment, ImportBatch, Item, Rater, UnfinishedVoteImport
from labeling.voting.rows import VoteRow
from labeling.voting.write import LOOKUP_BATCH, apply_decisions
from scenarios.access import lock_scenario
from scenarios.background.steps import Reporter, note_partly_stored, step
from scenarios.db.bulk import pairs_table
from scenarios.db.chunks import batched
from scenarios.db.statements import insert
from scenarios.errors import Conflict
from scenarios.models import BackgroundTask, Scenario
from scenarios.status import check_not_archived


@dataclass
class VoteWriter:
    scenario: Scenario
    reader: VoteRowReader
    raters: Sequence[Rater]
    digest: str
    of_new_raters: Spool
    of_stored_raters: Spool
    report: Reporter | None
    # The row of each vote that a person decided otherwise before its step, and what the check expected of it.
    overruled: list[tuple[int, Outcome]] = field(default_factory=list)
    done: int = 0
    is_visible: bool = False
    now: datetime = field(default_factory=timezone.now)

    def write(self, task: BackgroundTask | None = None) -> None:
        has_stored_raters = any(rater.scenario_id for rater in self.raters)
        with staged() as batch:
            self._stage(batch)
            with step(pauses=has_stored_raters):
                self._publish(batch)
                if has_stored_raters:
                    UnfinishedVoteImport.objects.get_or_create(scenario=self.scenario, digest=self.digest)
                if task:
                    note_partly_stored(task)
        if not has_stored_raters:
            return
        self.is_visible = True
        try:
            for votes in self._batches(self.of_stored_raters):
                with step():
                    self._write_over_stored(votes)
        except Conflict:
            with step(pauses=False):
                redistribute(self.scenario)
            raise
        with step(pauses=False):
            redistribute(self.scenario)
            UnfinishedVoteImport.objects.filter(scenario=self.scenario, digest=self.digest).delete()

    def _batches(self, spool: Spool) -> Iterator[list[GivenVote]]:
        for batch in spool:
            yield list(map(GivenVote._make, batch))
            self.done += len(batch)
            if self.report:
                self.report(self.done, self.of_new_raters.size + self.of_stored_raters.size)

    def _stage(self, batch: ImportBatch) -> None:
        new = [rater for rater in self.raters if rater.scenario_id is None]
        for rater in new:
            rater.batch = batch
        for raters in batched(new, LOOKUP_BATCH):
            with one_step(batch):
                insert(raters)
        keys = [rater.pk for rater in self.raters]
        for votes in self._batches(self.of_new_raters):
            decisions = [(VoteRow(keys[one.rater], one.unit_id), one.decision(self.now)) for one in votes]
            with one_step(batch):
                lock_scenario(self.scenario)
                share_items_of(list({vote.unit_id for vote in votes}))
                self._check_scenario()
                apply_decisions(decisions)
                self._store_assistance(votes)

    def _publish(self, batch: ImportBatch) -> None:
        lock_scenario(self.scenario)
        lock_items(self.scenario.items.all())
        self._check_scenario()
        members = [rater for rater in self.raters if rater.pk is None]
        names = {rater.name for rater in self.raters if rater.scenario_id is None}
        for unused in models_without_votes(self.scenario):
            if unused.name in names:
                unused.name = free_name(self.scenario, unused.name)
                unused.save()
        names |= {rater.name for rater in members}
        if not names.isdisjoint(self.scenario.raters.values_list("name", flat=True)):
            raise self._changed_meanwhile()
        insert(members)
        batch.raters.update(scenario=self.scenario, batch=None)
        keep_alive(batch)

    def _write_over_stored(self, votes: list[GivenVote]) -> None:
        lock_scenario(self.scenario)
        item_ids = {self.reader.item_ids[vote.unit_id] for vote in votes}
        lock_items(Item.objects.filter(pk__in=item_ids))
        self._check_scenario()
        decisions, accepted = [], []
        for vote, stored, outcome in compared(votes, self.raters, self.reader):
            if outcome is Outcome.OVERRULED:
                self.overruled.append((vote.numbers[0], Outcome(vote.expected)))
                continue
            accepted.append(vote)
            if outcome is not Outcome.UNCHANGED:
                row = stored or VoteRow(self.raters[vote.rater].pk, vote.unit_id)
                decisions.append((row, vote.decision(self.now)))
        apply_decisions(decisions)
        self._store_assistance(accepted)
        self._assign_to_members(accepted)

    def _assign_to_members(self, votes: list[GivenVote]) -> None:
        """Gives members the items that they now have votes on, so that those are never moved to others."""
        raters, item_ids = self.raters, self.reader.item_ids
        if pairs := {
            (raters[one.rater].pk, item_ids[one.unit_id]) for one in votes if raters[one.rater].user_id
        }:
            table = Assignment._meta.db_table
            with connection.cursor() as cursor:
                # Without a WHERE, SQLite reads ON CONFLICT as part of a join.
                cursor.execute(
                    f"INSERT INTO {table} (rater_id, item_id, is_served, is_given_up, reached, sent, shown) "
                    f"SELECT column1, column2, TRUE, FALSE, -1, -1, -1 FROM {pairs_table(sorted(pairs))} "
                    "WHERE TRUE ON CONFLICT (rater_id, item_id) "
                    f"DO UPDATE SET is_served = TRUE WHERE NOT {table}.is_served"
                )

    def _store_assistance(self, votes: list[GivenVote]) -> None:
        by_vote = {
            (self.raters[one.rater].pk, one.unit_id): one.assistance for one in votes if one.assistance
        }
        if not by_vote:
            return
        for store in hooks.assisted_votes_imported:
            store(by_vote)
        for hook in hooks.assistance_imported:
            for place, of_rater in groupby(votes, attrgetter("rater")):
                if assistance := {vote.unit_id: vote.assistance for vote in of_rater if vote.assistance}:
                    hook(self.raters[place], assistance)

    def _check_scenario(self) -> None:
        current = Scenario.objects.get(pk=self.scenario.pk)
        check_not_archived(current)
        if current.config != self.scenario.config or current.retired_units.count() != self.reader.retired:
            raise self._changed_meanwhile()

    def _changed_meanwhile(self) -> Conflict:
        if self.is_visible:
            return Conflict(
                _(
                    "The scenario changed during the import, so only some of the votes were stored. "
                    "Import the file again to store the others."
                )
            )
        return Conflict(
            _("The scenario changed while the file was being read. Nothing was stored. Try again.")
        )
