"""Forms that the settings page and the wizard share."""

from typing import Any

from django import forms
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _
from pydantic import ValidationError

from scenarios import limits
from scenarios.document import USUAL_HOLD_SECONDS, distribution_of
from scenarios.fields import PlainForm, WordingField
from scenarios.models import Order
from scenarios.shapes import Location, cause_of, in_language
from scenarios.tasktypes import TaskType
from scenarios.tasktypes.scales import tidy

USUAL_RATERS_PER_ITEM = 2
USUAL_ITEMS_PER_RATER = 20


class StoredForm(PlainForm):
    def show(self, stored: dict[str, Any]) -> None:
        """Sets the fields' initial values from a scenario document."""
        sharing = stored["distribution"] if isinstance(stored.get("distribution"), dict) else {}
        stored = {**stored, **sharing, "distribution": sharing.get("mode", "all")}
        for name in self.fields.keys() & stored.keys():
            if stored[name] is not None:
                self.fields[name].initial = stored[name]


class AboutForm(StoredForm):
    name = forms.CharField(label=_("Name"), max_length=limits.NAME_CHARACTERS)
    instructions = WordingField(
        label=_("Instructions for raters"), rows=5, help_text=_("You can use Markdown.")
    )


class ConfigForm(PlainForm):
    def configure(self, task: TaskType) -> None:
        self.task, fields = task, task.config_fields()
        self.config_names = list(fields)
        self.fields |= fields

    def config_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.config_names]

    def restore_entries(self) -> None:
        """Lets the widgets show their stored entries again after a refused change.

        A deleted label that has votes must reappear with its id.
        """
        for field in self.fields.values():
            field.widget.restored = field.initial

    def config(self) -> dict[str, Any]:
        return self.task.config_from({name: self.cleaned_data[name] for name in self.config_names})

    def check_config(self, config: dict[str, Any]) -> None:
        """Reports the config's errors in the form's words, where the API would give JSON paths."""
        try:
            self.task.config_model.model_validate(config)
        except ValidationError as error:
            for details in error.errors():
                location = details["loc"]
                field = str(location[0]) if location and location[0] in self.config_names else None
                self.add_error(field, f"{self._subject(config, location)} {cause_of(details)}.")

    def _subject(self, config: dict[str, Any], location: Location) -> str:
        match location:
            case ("scale", *_rest):
                return str(_("The scale"))
            case (str(key), int(position), str(part), *_rest):
                entry = config[key][position]
                subjects = {"weight": _("The weight of “%(name)s”"), "scale": _("The scale of “%(name)s”")}
                name = Truncator(in_language(entry.get("label") or "") or entry["id"]).chars(60)
                return subjects.get(part, _("The entry “%(name)s”")) % {"name": name}
            case (str(key), *_rest) if key in self.config_names:
                return _("The field “%(name)s”") % {"name": self.fields[key].label}
        return str(_("The configuration"))


class SharingForm(StoredForm):
    """Has the fields for the distribution of items to raters, and for the order of the items."""

    distribution = forms.ChoiceField(
        label=_("Distribution"),
        choices=[
            ("all", _("Everyone rates everything")),
            ("overlap", _("Each item is assigned to some of the raters")),
            ("pool", _("Raters take items from a pool")),
        ],
        widget=forms.RadioSelect,
    )
    raters_per_item = forms.IntegerField(
        label=_("Raters per item"),
        min_value=1,
        max_value=limits.RATERS_PER_ITEM,
        required=False,
        initial=USUAL_RATERS_PER_ITEM,
    )
    common_items = forms.IntegerField(
        label=_("Common items"),
        min_value=0,
        max_value=limits.UNITS_PER_SCENARIO,
        required=False,
        initial=0,
        help_text=_("The number of items, counted from the first, that are assigned to all raters."),
    )
    items_per_rater = forms.IntegerField(
        label=_("Items per rater"),
        min_value=1,
        max_value=limits.ITEMS_PER_RATER,
        required=False,
        initial=USUAL_ITEMS_PER_RATER,
    )
    # The document has seconds, so this can be a fraction.
    hold_minutes = forms.FloatField(
        label=_("Hold time in minutes"),
        min_value=0.01,
        max_value=limits.HOLD_SECONDS // 60,
        required=False,
        initial=USUAL_HOLD_SECONDS // 60,
        help_text=_("Counted from a rater’s last activity. A day has 1440 minutes."),
    )
    order = forms.ChoiceField(label=_("Order"), choices=Order.choices, initial=Order.FIXED)

    def show(self, stored: dict[str, Any]) -> None:
        super().show(stored)
        sharing = stored.get("distribution")
        if isinstance(sharing, dict) and isinstance(seconds := sharing.get("hold_seconds"), int):
            self.fields["hold_minutes"].initial = tidy(round(seconds / 60, 2))

    def divides_work(self) -> bool:
        """Returns whether anything differs from everyone rating everything in one go, in import order."""
        distribution, order = self["distribution"].value(), self["order"].value()
        has_phases = "phases" in self.fields and self["phases"].value()
        return bool(has_phases) or distribution not in (None, "all") or order not in (None, Order.FIXED)

    def clean_raters_per_item(self) -> int | None:
        return self._needed_for("raters_per_item", "overlap", "pool")

    def clean_items_per_rater(self) -> int | None:
        return self._needed_for("items_per_rater", "pool")

    def _needed_for(self, name: str, *modes: str) -> int | None:
        if self.cleaned_data.get("distribution") not in modes:
            return None
        if self.cleaned_data[name] is None:
            raise forms.ValidationError(self.fields[name].error_messages["required"])
        return self.cleaned_data[name]

    def sharing(self) -> dict[str, Any]:
        data = self.cleaned_data
        sizes = data["raters_per_item"], data["common_items"], data["items_per_rater"]
        seconds = data["hold_minutes"] and round(data["hold_minutes"] * 60)
        return {"distribution": distribution_of(*sizes, seconds), "order": data["order"]}
