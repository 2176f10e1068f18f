"""The page on which a researcher answers a few items, and so makes a crowd study's training or checks."""

from collections.abc import Iterator, Sequence
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from labeling.known_answers.forms import AnswerFields
from labeling.models import Item, Phase
from labeling.views.known_answers import texts_of
from llars.workspace.crowd import setting_aside
from scenarios.access import Access, authorise
from scenarios.grants import Can
from scenarios.models import Scenario
from scenarios.pages import page, posted, refusal_in, render_tab

ITEMS_SHOWN = 6


class AnswersForm(forms.Form):
    """An item is used if it has an answer. The others stay as they are."""

    def __init__(self, data: Any, scenario: Scenario, items: Sequence[Item], *, explains: bool) -> None:
        super().__init__(data)
        self.parts = [AnswerFields(scenario.task, one, list(one.units.all()), is_blind=True) for one in items]
        for part in self.parts:
            self.fields.update(part.fields())
            *names, explanation = part.names_of(part.units[0])
            for field in (self.fields[name] for name in names):
                if type(field) is forms.ChoiceField:
                    field.widget = forms.RadioSelect()
                    field.choices = [*field.choices[1:], ("", _("No clear answer"))]  # type: ignore[index, misc]
                if len(names) == 1:
                    field.label = _("The right answer")
            if not explains:
                self.fields[explanation].disabled = True

    def clean(self) -> None:
        for part in self.parts:
            *names, explanation = part.names_of(part.units[0])
            if self.cleaned_data.get(explanation) and not any(map(self.cleaned_data.get, names)):
                self.add_error(explanation, _("Choose the right answer too, or delete this explanation."))

    def cards(self) -> Iterator[dict[str, Any]]:
        for part in self.parts:
            fields = [self[name] for name in part.names_of(part.units[0]) if not self.fields[name].disabled]
            yield texts_of(part) | {"item": part.item, "fields": fields}

    def answers(self) -> setting_aside.Answers:
        return {
            part.item.pk: part.changes_in(self)
            for part in self.parts
            if any(self.cleaned_data[name] for name in part.names_of(part.units[0])[:-1])
        }


@page
def set_aside(request: HttpRequest, scenario_id: int, is_training: bool) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT)
    scenario = access.scenario
    if scenario.task.has_spans:
        # A conversation has an answer for each span, so it needs a page of its own.
        return redirect("labeling:data", scenario_id)
    [passed] = _numbers(request.GET.getlist("passed"))[:1] or [0]
    proposed, in_use = setting_aside.proposals(scenario), _in_use(scenario, is_training=is_training)
    keys = _numbers(request.POST.getlist("item")) if request.method == "POST" else proposed[passed:]
    found = setting_aside.spare_items(scenario).in_bulk(keys := keys[:ITEMS_SHOWN])
    form = AnswersForm(
        posted(request), scenario, [found[pk] for pk in keys if pk in found], explains=is_training
    )
    if form.is_valid():
        with refusal_in(form):
            if answers := form.answers():
                (setting_aside.use_for_training if is_training else setting_aside.use_as_checks)(
                    access, answers
                )
            if _was_too_late(request.POST, scenario, [pk for pk in keys if pk not in found], in_use):
                messages.warning(
                    request, _("Some of these items were in use already, and stay as they were.")
                )
            if "more" in request.POST:
                return redirect(f"{request.path}?passed={passed + len(found) - len(answers)}")
            if in_use.exists():
                messages.success(request, _outcome(access, is_training=is_training))
                return redirect("workspace", scenario_id)
            form.add_error(None, _("Choose the right answer for at least one item."))
    context = {
        "form": form,
        "cards": list(form.cards()),
        "is_training": is_training,
        "count": in_use.count(),
        "passed": passed,
        "has_more": len(proposed) > passed + ITEMS_SHOWN,
    }
    return render_tab(request, access, "workspace/crowd/setting_aside.html", context)


def _was_too_late(data: Any, scenario: Scenario, taken: Sequence[int], in_use: QuerySet[Item]) -> bool:
    """Whether an answer came for an item that is taken. After a double click, it is stored as it came."""
    form = AnswersForm(data, scenario, list(scenario.items.filter(pk__in=taken)), explains=True)
    as_wanted = set(in_use.filter(pk__in=taken).values_list("pk", flat=True))
    return any(
        data.get(name) and (part.item.pk not in as_wanted or name in form.changed_data)
        for part in form.parts
        for name in part.names_of(part.units[0])
    )


def _numbers(texts: Sequence[str]) -> list[int]:
    return list(dict.fromkeys(int(one) for one in texts if one.isdecimal() and len(one) < 19))


def _in_use(scenario: Scenario, *, is_training: bool) -> QuerySet[Item]:
    items = scenario.items
    return items.filter(phase__purpose=Phase.Purpose.TRAINING) if is_training else items.checks()


def _outcome(access: Access, *, is_training: bool) -> str:
    scenario = access.scenario
    count = _in_use(scenario, is_training=is_training).count()
    if is_training:
        words = ngettext(
            "The training has %(count)d item. Its pass mark and attempts are in the settings.",
            "The training has %(count)d items. Its pass mark and attempts are in the settings.",
            count,
        )
        return words % {"count": count}
    words = ngettext(
        "There is %(count)d check, and each worker gets %(each)d. The settings say how many they may fail.",
        "There are %(count)d checks, and each worker gets %(each)d. The settings say how many they may fail.",
        count,
    )
    return words % {"count": count, "each": setting_aside.checks_per_worker(scenario)}
