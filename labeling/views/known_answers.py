"""The Data tab's page on which managers read and type one item's known answers."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import urlencode
from django.utils.translation import gettext as _

from labeling import hooks
from labeling.importing.background import overview_of
from labeling.items.search import item_of
from labeling.known_answers import in_words, known_answers
from labeling.known_answers.editing import change_known_answers
from labeling.known_answers.forms import SPANS_PER_PAGE, AnswerFields, KnownAnswersForm
from labeling.models import Item, Phase, Unit
from scenarios.access import authorise
from scenarios.grants import Can
from scenarios.models import Scenario
from scenarios.pages import page, posted, refusal_in, render_tab
from scenarios.shapes import in_language


@page
def of_item(request: HttpRequest, scenario_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT if request.method == "POST" else Can.VIEW_RESULTS)
    if (item := _chosen(request, access.scenario)) is None:
        return redirect("labeling:data", scenario_id)
    units = item.units.select_related("message").in_reading_order()
    shown = Paginator(units, SPANS_PER_PAGE).get_page(request.GET.get("page"))
    form = KnownAnswersForm(posted(request), AnswerFields(access.scenario.task, item, list(shown)))
    here = _address(request, _ticked(request) or [item.pk])
    next_page = f"{here}&page={shown.next_page_number()}" if shown.has_next() else None
    following = next_page or _after(request, access.scenario, item)
    if form.is_valid():
        with refusal_in(form):
            change_known_answers(access, item.pk, form.answers.changes_in(form))
            words = _("The known answers of item “%(id)s” were saved.")
            messages.success(request, words % {"id": item.external_id})
            return redirect(
                following if following and "next" in request.POST else f"{here}&page={shown.number}"
            )
    context = {"item": item, "form": form, "page": shown, "following": following, "here": here}
    context["cards"] = list(_cards(form, list(shown), is_first=shown.number == 1))
    context |= texts_of(form.answers)
    return render_tab(request, access, "labeling/known_answers.html", context)


def texts_of(answers: AnswerFields) -> dict[str, Any]:
    """Returns the context of `labeling/known_answers_texts.html`."""
    item, names = answers.item, answers.candidate_names
    return {
        "candidates": [(names[one.external_id], _text_of(one.content)) for one in item.candidates.all()],
        "reference_label": in_language((item.reference or {}).get("label") or "") or _("Reference"),
        "reference": _text_of((item.reference or {}).get("content", "")),
    }


def _ticked(request: HttpRequest, name: str = "item") -> list[int]:
    return [int(one) for one in request.GET.getlist(name) if one.isdecimal() and len(one) < 19]


def _chosen(request: HttpRequest, scenario: Scenario) -> Item | None:
    """Returns the first item that was ticked in the table, or else the scenario's first."""
    ticked = _ticked(request)
    return item_of(scenario, ticked[0]) if ticked else scenario.items.first()


def _address(request: HttpRequest, items: Sequence[int]) -> str:
    """`check` lists the items that are to become checks. `selected` marks what is left of a selection."""
    is_selection = len(_ticked(request)) > 1 or "selected" in request.GET
    query = {"item": items, "check": _ticked(request, "check"), "selected": [1] * is_selection}
    return f"{request.path}?{urlencode(query, doseq=True)}"


def _after(request: HttpRequest, scenario: Scenario, item: Item) -> str | None:
    """Returns the address of the next item or, after the last, of the page that waits for the answers."""
    if rest := _ticked(request)[1:]:
        return _address(request, rest)
    if checks := _ticked(request, "check"):
        query = urlencode({"item": checks}, doseq=True)
        return f"{reverse('labeling:mark-checks', args=[scenario.pk])}?{query}"
    if "selected" in request.GET:
        return reverse("labeling:data", args=[scenario.pk])
    later = scenario.items.filter(position__gt=item.position).values_list("pk", flat=True)
    if item.phase and item.phase.is_training:
        following = later.filter(phase=item.phase).first()
        return _address(request, [following]) if following else overview_of(scenario.pk)
    following = later.exclude(phase__purpose=Phase.Purpose.TRAINING).first()
    return _address(request, [following]) if following else None


def _cards(form: KnownAnswersForm, units: Sequence[Unit], *, is_first: bool) -> Iterator[dict[str, Any]]:
    """Yields each unit with the unlabeled messages before it, its fields, and what rulings make of it."""
    task, item = form.answers.task, form.answers.item
    ruled = {
        pk for hook in hooks.rulings for pk in hook().filter(unit__in=units).values_list("unit", flat=True)
    }
    known = known_answers(task, ruled)
    others, start = list(item.messages.filter(units=None)), -1 if is_first else units[0].message_index or 0
    for unit in units:
        end = unit.message.index if unit.message else len(others)
        answer = known.get(unit.pk)
        yield {
            "unit": unit,
            "before": [one for one in others if start < one.index < end],
            "fields": [form[name] for name in form.answers.names_of(unit)],
            "ruled": answer and in_words(task, answer.value, answer.candidates),
        }
        start = end


def _text_of(content: Any) -> str:
    turns = content.get("messages", ()) if isinstance(content, dict) else content
    return turns if isinstance(turns, str) else "\n".join(f"{one['role']}: {one['content']}" for one in turns)
