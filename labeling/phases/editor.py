"""A form field that edits all phases of a scenario, with one row for each phase."""

from collections.abc import Collection, Sequence
from decimal import Decimal
from typing import Any

from django import forms
from django.db.models import Count
from django.utils.translation import gettext as _

from labeling.models import Phase
from labeling.phases.changes import Wanted
from labeling.phases.dividing import holding_work, settings_of_phase
from scenarios import limits
from scenarios.errors import InvalidInput
from scenarios.fields import posted_rows
from scenarios.models import Scenario
from scenarios.phase_shapes import (
    ATTEMPTS,
    MOST_ATTEMPTS,
    PASS_MARK,
    TRAINING_SETTINGS,
    PhaseShape,
    faults_of_phases,
)
from scenarios.shapes import parse
from scenarios.tasktypes import TaskType

COLUMNS = ("id", "name", "size", "state", "copilot", "purpose", "seed", *TRAINING_SETTINGS)
CALIBRATION_ITEMS = TRAINING_ITEMS = 5
Row = dict[str, str]


def stored_phases(scenario: Scenario) -> list[dict[str, Any]]:
    return [{"id": phase.pk, **settings_of_phase(phase)} for phase in scenario.phases.all()]


def _row_of(phase: dict[str, Any]) -> Row:
    """Makes an editor row from a stored phase, or from a phase in a file that is not validated yet."""
    texts = {column: str(phase.get(column) or "") for column in COLUMNS}
    return texts | {
        "state": texts["state"] or Phase.State.OPEN,
        "copilot": "off" if phase.get("copilot") is False else "on",
        "purpose": texts["purpose"] or Phase.Purpose.WORK,
        "size": "0" if phase.get("size") == 0 else texts["size"],
        "seed": "0" if phase.get("seed") == 0 else texts["seed"],
        "pass_mark": _typed(phase.get("pass_mark"), PASS_MARK, factor=100),
        "attempts": texts["attempts"] or str(ATTEMPTS),
        "tolerance": _typed(phase.get("tolerance"), None),
    }


def _typed(number: Any, default: float | None, factor: int = 1) -> str:
    """Writes the number so that saving the form unchanged keeps it exactly."""
    number = default if number is None else number
    if isinstance(number, bool) or not isinstance(number, int | float):
        return str(number or "")
    return f"{(Decimal(str(number)) * factor).normalize():f}"


def _read(text: str, divisor: int = 1) -> float | str | None:
    try:
        return float(Decimal(text.replace(",", ".").rstrip("% ")) / divisor) if text.strip() else None
    except (ArithmeticError, ValueError):
        return text


class PhasesWidget(forms.Widget):
    template_name = "labeling/phases/editor.html"
    use_fieldset = True

    def __init__(self, start: list[Row], context: dict[str, Any]) -> None:
        super().__init__()
        self.start, self.context = start, context

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[Row]:
        # The hidden input tells an editor without rows from a request that did not include the editor.
        if name not in data:
            return self.start
        rows = posted_rows(data, name, COLUMNS)
        # A page or draft from before there were purposes does not change them.
        stored = {row["id"]: row for row in self.start if row["id"]}
        for row in rows:
            if not row["purpose"]:
                known = stored.get(row["id"], _row_of({}))
                row |= {"purpose": known["purpose"], "seed": known["seed"]}
        return rows

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        usual: list[dict[str, Any]] = [
            {"name": _("Calibration"), "size": CALIBRATION_ITEMS, "copilot": not self.context["has_copilot"]},
            {"name": _("Main phase"), "state": Phase.State.LOCKED},
        ]
        # It stays locked until the manager has seen to its known answers.
        training = {"name": Phase.Purpose.TRAINING.label, "size": TRAINING_ITEMS, "state": Phase.State.LOCKED}
        return self.context | {
            "training": _row_of(training | {"purpose": Phase.Purpose.TRAINING}),
            "main": _row_of({"name": _("Main phase")}),
            "name": name,
            "rows": value or [],
            "usual": [*map(_row_of, usual)],
            "blank": _row_of({"state": Phase.State.LOCKED}),
            "states": Phase.State.choices,
            "purposes": Phase.Purpose.choices,
            "shows_purposes": any(row.get("purpose") != Phase.Purpose.WORK for row in value or []),
        }


class PhasesField(forms.Field):
    """A field whose cleaned value is a list of `Wanted`."""

    def __init__(
        self,
        phases: Any,
        *,
        items: int,
        has_copilot: bool,
        held: Collection[int] = (),
        has_scales: bool = False,
    ) -> None:
        listed = phases if isinstance(phases, list) else []
        rows = [_row_of(phase) for phase in listed if isinstance(phase, dict)]
        context = {
            "items": items,
            "has_copilot": has_copilot,
            "has_scales": has_scales,
            "held": [*map(str, held)],
        }
        super().__init__(label=_("Phases"), required=False, initial=rows, widget=PhasesWidget(rows, context))

    @classmethod
    def of(cls, scenario: Scenario) -> "PhasesField":
        phases = stored_phases(scenario)
        rated = scenario.phases.exclude(purpose=Phase.Purpose.CORPUS)
        held = holding_work(rated).values_list("pk", flat=True) if len(phases) > 1 else ()
        field = cls(
            phases,
            items=scenario.items.filter(is_check=False).count(),
            has_copilot=scenario.task.takes_copilot,
            held=[*held],
            has_scales=has_scales(scenario.task),
        )
        if (
            held
            or any(phase["purpose"] != Phase.Purpose.WORK for phase in phases)
            or scenario.items.filter(is_moved=True).exists()
        ):
            counts = scenario.phases.annotate(count=Count("items")).values_list("pk", "count")
            field.widget.context["counts"] = [(str(pk), count) for pk, count in counts]
        return field

    def consequences_of(self, wanted: Sequence[Wanted]) -> list[str]:
        """Returns a warning if the form removes all phases although raters have worked in some."""
        if not self.widget.context["held"] or any(one.id for one in wanted):
            return []
        words = _(
            "This removes the phases %(names)s. All votes are kept, but not which item was in which phase. "
            "Locked and closed items become open, unless you have added new phases for them."
        )
        return [words % {"names": ", ".join(row["name"] for row in self.initial)}]

    def changes_a_size(self, wanted: Sequence[Wanted]) -> bool:
        return [row["size"] for row in self.initial] != [_row_of(dict(one.shape))["size"] for one in wanted]

    def clean(self, value: Sequence[Row]) -> list[Wanted]:
        known = {row["id"]: int(row["id"]) for row in self.initial if row["id"].isdecimal()}
        filled = [row for row in value if row["id"] or row["name"].strip() or row["size"].strip()]
        wanted = [Wanted(known.get(row["id"]), _shape_of(row)) for row in filled]
        if faults := faults_of_phases([one.shape for one in wanted]):
            raise forms.ValidationError([fault.message for fault in faults])
        return wanted


def has_scales(task: TaskType) -> bool:
    return task.codebook is None and any(one.is_scale for one in task.dimensions())


def _shape_of(row: Row) -> PhaseShape:
    given: dict[str, Any] = {"name": row["name"], "size": row["size"].strip() or None, "state": row["state"]}
    # The editor hides these fields where they do not apply, so an error in them could not be corrected.
    seed = row["seed"].strip() if row["purpose"] in Phase.DRAWN else None
    given |= {"purpose": row["purpose"], "seed": seed or None}
    if row["purpose"] == Phase.Purpose.CORPUS:
        given["size"] = None
    if row["purpose"] == Phase.Purpose.TRAINING:
        mark = _read(row["pass_mark"], 100)
        # Whoever types 0.8 means 80 percent.
        is_share = isinstance(mark, float) and 0 < mark < 0.01
        given |= {"pass_mark": -1 if is_share else mark, "attempts": row["attempts"].strip() or None}
        given["tolerance"] = _read(row["tolerance"])
    try:
        return parse(PhaseShape, given | {"copilot": row["copilot"] != "off"})
    except InvalidInput as refusal:
        causes = {
            "name": _("Each phase needs a name of at most %(limit)d characters.")
            % {"limit": limits.NAME_CHARACTERS},
            "size": _(
                "The number of items in the phase “%(name)s” must be a whole number from 1 to %(limit)d."
            )
            % {"name": row["name"], "limit": limits.UNITS_PER_SCENARIO},
            "seed": _(
                "The seed of the phase “%(name)s” must be a whole number of at most 15 digits, or empty."
            )
            % {"name": row["name"]},
            "pass_mark": _("The pass mark of “%(name)s” must be a percentage from 0 to 100, such as 80.")
            % {"name": row["name"]},
            "attempts": _("The number of attempts at “%(name)s” must be a whole number from 1 to %(limit)d.")
            % {"name": row["name"], "limit": MOST_ATTEMPTS},
            "tolerance": _("The tolerance of “%(name)s” must be a number of at least 0, or empty.")
            % {"name": row["name"]},
        }
        raise forms.ValidationError([causes.get(*fault) for fault in refusal.faults]) from None
