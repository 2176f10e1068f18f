from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from copilot.models.exposures import Arm
from evaluation.exports.formats import DATASET, FORMATS
from evaluation.exports.tables import TABLES
from evaluation.selection import EXCLUDED_RATERS, RATER_KINDS
from scenarios.fields import PlainForm
from scenarios.models import Scenario


class ExportForm(PlainForm):
    """The export's options. The fields are the export route's parameters, so it can be sent with GET."""

    table = forms.ChoiceField(label=_("Table"), initial="votes")
    format = forms.ChoiceField(
        label=_("Format"), choices=[(name, one.label) for name, one in FORMATS.items()], initial="csv"
    )
    raters = forms.ChoiceField(label=_("Raters"), choices=[*RATER_KINDS.items()], initial="human")
    copilot = forms.ChoiceField(
        label=_("Co-pilot filter"), choices=[("", _("All votes")), *Arm.choices], required=False
    )
    phase = forms.ChoiceField(label=_("Phase"), required=False)
    excluded = forms.ChoiceField(
        label=_("Excluded raters"), choices=[*EXCLUDED_RATERS.items()], required=False
    )
    pseudonyms = forms.BooleanField(
        label=_("Replace people’s names with pseudonyms"),
        help_text=_("Names inside texts, notes and metadata are not replaced."),
        required=False,
    )
    columns = forms.CharField(
        label=_("Columns"),
        help_text=_("Names, separated by commas. Leave empty for all columns."),
        required=False,
    )

    def __init__(self, *args: Any, scenario: Scenario | None = None, **kwargs: Any) -> None:
        """If a scenario is given, the form offers only the options that apply to it."""
        super().__init__(*args, **kwargs)
        self.fields["table"].choices = [  # type: ignore[attr-defined]
            (name, table.label)
            for name, table in TABLES.items()
            if not scenario or (table.is_offered(scenario) and not table.why_not_for(scenario))
        ]
        if phases := list(scenario.phases.values_list("pk", "name")) if scenario else []:
            self.fields["phase"].choices = [("", _("All")), *phases]  # type: ignore[attr-defined]
        else:
            del self.fields["phase"]
        if scenario and not scenario.task.takes_copilot:
            del self.fields["copilot"]
        if scenario and not scenario.raters.filter(is_excluded=True).exists():
            del self.fields["excluded"]

    def leave_out_filters(self) -> None:
        """Removes the filter fields, for a page that has its own filters."""
        self.fields = {
            name: field
            for name, field in self.fields.items()
            if name not in ("raters", "copilot", "phase", "excluded")
        }


class ExportPageForm(ExportForm):
    """The form of the export page, which has its own filters, and a checkbox for each column."""

    def __init__(self, *args: Any, scenario: Scenario, **kwargs: Any) -> None:
        super().__init__(*args, scenario=scenario, **kwargs)
        self.leave_out_filters()
        name = self.data.get("table", "")
        if self.data.get("format") == DATASET:
            name = "units"
            self.fields["table"].widget.choices = [(name, TABLES[name].label)]
        table = TABLES.get(name, TABLES["votes"])
        self.fields["columns"] = _ColumnsField(
            label=_("If you tick none, the file has all columns."),
            choices=[(column, column) for column in (*table.columns, *table.groups)],
            widget=forms.CheckboxSelectMultiple,
            required=False,
        )


class _ColumnsField(forms.MultipleChoiceField):
    def to_python(self, value: Any) -> list[str]:
        """Drops the columns that were ticked for another table."""
        return [column for column in super().to_python(value) or () if self.valid_value(column)]
