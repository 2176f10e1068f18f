"""The form that adds a unit to the codebook as an example. A script shows it in a dialog."""

from collections import Counter
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from labeling.codebook import examples
from labeling.models import Unit, Vote
from scenarios.access import authorise
from scenarios.grants import Can
from scenarios.models import Scenario
from scenarios.pages import page, posted, refusal_in
from scenarios.shapes import parse


class ExampleForm(forms.Form):
    # `add_example` checks the label, and says why one is no longer offered.
    label = forms.CharField(label=gettext_lazy("Label"), widget=forms.Select({"autofocus": True}))
    kind = forms.ChoiceField(
        label=gettext_lazy("Add as"),
        choices=[
            ("example", gettext_lazy("Example: this text gets the label")),
            ("counter", gettext_lazy("Counter-example: this text does not get the label")),
        ],
        initial="example",
        widget=forms.RadioSelect,
    )
    text = forms.CharField(
        label=gettext_lazy("Text"),
        help_text=gettext_lazy("Shorten a long text to the words that matter, and remove personal details."),
        widget=forms.Textarea({"rows": 4, "dir": "auto"}),
    )

    def __init__(self, data: Any, scenario: Scenario, unit: Unit) -> None:
        task = scenario.task.counting()
        names = {one.id: one.name for one in task.dimensions()[0].categories}
        offered = {one.id: names[one.id] for one in examples.labels_for(scenario, unit)}

        def labels_in(answers: Any) -> list[str]:
            counted = map(task.counted, answers.filter(value__isnull=False).values_list("value", flat=True))
            ids = Counter(id_ for one in counted for id_ in (one if isinstance(one, list) else [one]))
            return [id_ for id_, _count in ids.most_common() if id_ in offered]

        ruled = labels_in(unit.rulings)
        initial = {"text": examples.text_of(unit), "label": ruled[0] if len(ruled) == 1 else ""}
        super().__init__(data, initial=initial, auto_id="example-%s")
        self.has_labels = bool(offered)
        votes = Vote.objects.shown_to_people().filter(unit=unit)
        given = {id_: offered[id_] for id_ in (*ruled, *labels_in(votes))}
        others = {id_: name for id_, name in offered.items() if id_ not in given}
        groups = [(_("Given to this unit"), [*given.items()]), (_("Other labels"), [*others.items()])]
        choices = [group for group in groups if group[1]] if given else [*others.items()]
        self.fields["label"].widget.choices = [("", _("Choose a label")), *choices]


@page
def add_example(request: HttpRequest, scenario_id: int, unit_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT)
    scenario = access.scenario
    form = ExampleForm(posted(request), scenario, examples.unit_for_an_example(scenario, unit_id))
    context: dict[str, Any] = {"scenario": scenario, "form": form}
    if form.is_valid():
        with refusal_in(form):
            given = form.cleaned_data | {"counter_example": form.cleaned_data["kind"] == "counter"}
            context["added"] = examples.add_example(access, unit_id, parse(examples.NewExample, given))
    if "added" not in context:
        context["warnings"] = examples.consequences_of_an_example(scenario)
    return render(request, "evaluation/example.html", context)
