"""Turns the rows of a votes table into each rater's changes, and finds every fault in them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any
from unicodedata import normalize

from django.utils.translation import gettext as _

from labeling.deciding import Ballot
from labeling.importing.tables import Row
from labeling.models import Rater, Unit
from labeling.votes import Changes
from scenarios import limits
from scenarios.errors import Fault, InvalidInput
from scenarios.models import Scenario
from scenarios.shapes import parse
from scenarios.tasktypes.base import Cell

# How R, pandas and spreadsheets write a missing number.
NO_NUMBER = {"na", "n/a", "#n/a", "nan", "null"}


@dataclass
class RaterRows:
    name: str
    kind: str
    by_unit: dict[int, list[Row]] = field(default_factory=lambda: defaultdict(list))
    changes: dict[int, Changes] = field(default_factory=dict)


def row_fault(rows: Iterable[Row], cause: str) -> Fault:
    numbers = ", ".join(str(row.number) for row in rows)
    return Fault("file", _("Row %(row)s: %(cause)s") % {"row": numbers, "cause": cause})


class VoteRowReader:
    def __init__(self, scenario: Scenario) -> None:
        self.task = scenario.task
        self.dimensions = {dimension.id: dimension for dimension in self.task.dimensions()}
        self.units: dict[str, dict[str, int]] = defaultdict(dict)
        self.extents: dict[int, list[str]] = {}
        units = Unit.objects.filter(item__scenario=scenario)
        for item_id, span_id, pk, *extent in units.values_list(
            "item__external_id", "span_id", "pk", "start", "end"
        ):
            self.units[item_id][span_id] = pk
            self.extents[pk] = [str(offset) for offset in extent]
        self.raters: dict[str, RaterRows] = {}
        members = (
            membership.user.get_username() for membership in scenario.memberships.select_related("user")
        )
        self.known_names = {*members, *scenario.raters.values_list("name", flat=True)}
        self.spellings = {name.casefold(): name for name in self.known_names}

    def read(self, rows: Sequence[Row]) -> list[RaterRows]:
        faults: list[tuple[int, Fault]] = []
        for row in rows:
            try:
                self._rater_of(row).by_unit[self._unit_of(row)].append(row)
            except InvalidInput as refusal:
                faults.append((row.number, row_fault([row], str(refusal))))
        for rater in self.raters.values():
            for unit_id, unit_rows in rater.by_unit.items():
                try:
                    rater.changes[unit_id] = self._changes_of(unit_rows)
                except InvalidInput as refusal:
                    faults.append((unit_rows[0].number, row_fault(unit_rows, str(refusal))))
        if faults:
            raise InvalidInput.of([fault for _number, fault in sorted(faults)])
        return list(self.raters.values())

    def _rater_of(self, row: Row) -> RaterRows:
        name = normalize("NFC", row["rater"].strip())
        kind = row["rater_kind"].strip().lower() or Rater.Kind.HUMAN.value
        if not 0 < len(name) <= limits.NAME_CHARACTERS:
            raise InvalidInput(
                _("The rater needs a name of 1 to %(limit)d characters.") % {"limit": limits.NAME_CHARACTERS}
            )
        if kind not in Rater.Kind.values:
            raise InvalidInput(_("rater_kind must be human or llm, not “%(kind)s”.") % {"kind": kind})
        rater = self.raters.setdefault(name, RaterRows(name, kind))
        # One person under two spellings would agree with themselves, and raise alpha.
        spelling = self.spellings.setdefault(name.casefold(), name)
        if spelling != name and name not in self.known_names:
            raise InvalidInput(
                _("Are the raters “%(one)s” and “%(other)s” the same? Write them alike, or clearly apart.")
                % {"one": spelling, "other": name}
            )
        if rater.kind != kind:
            raise InvalidInput(_("The rater “%(name)s” is both a person and a model.") % {"name": name})
        return rater

    def _unit_of(self, row: Row) -> int:
        ids = {"item": row["item_id"], "span": row["span_id"]}
        spans = self.units.get(ids["item"]) or self.units.get(ids["item"].strip())
        if spans is None:
            raise InvalidInput(_("The scenario has no item “%(item)s”.") % ids)
        unit_id = spans.get(ids["span"]) or spans.get(ids["span"].strip())
        if unit_id is None and not ids["span"].strip():
            raise InvalidInput(_("The span_id is missing: this type is voted on span by span."))
        if unit_id is None:
            raise InvalidInput(_("Item “%(item)s” has no span “%(span)s”.") % ids)
        # After a merge and a new cut, an id such as x+a names other words than it did.
        given = [row[column].strip().removesuffix(".0") for column in ("span_start", "span_end")]
        if all(offset.isdecimal() for offset in given) and given != self.extents[unit_id]:
            raise InvalidInput(
                _("The span “%(span)s” has other offsets now, so this vote was on other text.") % ids
            )
        return unit_id

    def _changes_of(self, rows: Sequence[Row]) -> Changes:
        fields: dict[str, Any] = {}
        if cells := [self._cell_of(row) for row in rows if row["value"].strip()]:
            fields["value"] = self.task.answer_from(cells)
        for name, read in (("note", str), ("confidence", _number), ("time_ms", _milliseconds)):
            values = {read(row[name]) for row in rows if row[name].strip()} - {None}
            if len(values) > 1:
                raise InvalidInput(_("These rows are one vote, but differ in %(field)s.") % {"field": name})
            if values:
                fields[name] = values.pop()
        return parse(Ballot, fields).changes()

    def _cell_of(self, row: Row) -> Cell:
        named = row["dimension"].strip() or next(iter(self.dimensions))
        dimension = self.dimensions[_match(named, list(self.dimensions), "dimension")]
        value = _match(row["value"], [category.id for category in dimension.categories], "value")
        return Cell(dimension.id, row["candidate_id"].strip() or None, value)


def _match(text: str, ids: Sequence[str], column: str) -> str:
    """The id as written, or else the only one that differs just in case and surrounding space."""
    if text in ids:
        return text
    alike = [id_ for id_ in ids if _plain(id_) == _plain(text)]
    if len(alike) != 1:
        raise InvalidInput(
            _("The %(column)s “%(text)s” is not one of %(ids)s.")
            % {"column": column, "text": text[:80], "ids": ", ".join(ids[:20]) + (", …" if ids[20:] else "")}
        )
    return alike[0]


def _plain(text: str) -> str:
    return normalize("NFC", text.strip().casefold())


def _number(text: str) -> str | None:
    return None if _plain(text) in NO_NUMBER else text.strip().replace(",", ".")


def _milliseconds(text: str) -> str | None:
    if _plain(text) in NO_NUMBER:
        return None
    # "1.000" is one or a thousand, depending on who wrote it.
    whole = re.fullmatch(r"([0-9]+)([.,]00?)?", text.strip())
    if whole is None:
        raise InvalidInput(
            _("time_ms must be a whole number without thousands separators, not “%(text)s”.")
            % {"text": text[:80]}
        )
    return whole[1]
