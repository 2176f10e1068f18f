"""The list of a scenario's prompts, a prompt's history, and the questions before it is chosen or deleted."""

from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from copilot.models import Prompt, PromptExample, Suggestion
from copilot.notices import outdated_by_prompt
from copilot.prompts import named
from copilot.prompts.examples import usable_examples
from copilot.prompts.history import history_of
from copilot.prompts.notes import consequences_of_choosing, consequences_of_deleting
from copilot.prompts.spec import default_template
from copilot.versions import chosen_prompt
from labeling.models import Phase
from scenarios.access import authorise
from scenarios.errors import NotFound
from scenarios.grants import Can
from scenarios.models import Scenario
from scenarios.pages import page, read_only_page, refusal_as_message, render_tab


def prompt_in(scenario: Scenario, prompt_id: int) -> Prompt:
    if prompt := scenario.prompts.filter(pk=prompt_id).first():
        return prompt
    raise NotFound(_("This prompt has been deleted."))


def has_plain_prompt(scenario: Scenario) -> bool:
    """Whether the scenario has no samples, and uses nothing but the texts of its default prompt."""
    return not (
        scenario.prompts.exclude(name=Prompt.DEFAULT, examples=0, temperature=None).exists()
        or scenario.phases.filter(purpose__in=[*Phase.DRAWN, *Phase.HELD_OUT]).exists()
    )


def prompt_card(scenario: Scenario) -> dict[str, Any]:
    """Returns the context of the Models tab's card."""
    return {
        "chosen_prompt": chosen_prompt(scenario),
        "has_several_prompts": scenario.prompts.count() > 1,
        "has_plain_prompt": has_plain_prompt(scenario),
    }


def described(scenario: Scenario, examples: Sequence[PromptExample]) -> list[dict[str, Any]]:
    return [
        {
            "name": one.name,
            "text": one.message.content[one.start : one.end] if one.message else one.item.text,
            "material": one.material,
            "answer": scenario.task.describe(one.value, one.known_candidates),
        }
        for one in examples
    ]


@read_only_page
def prompts_page(request: HttpRequest, scenario_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.VIEW_RESULTS)
    scenario = access.scenario
    current = Suggestion.objects.filter(version__in=scenario.model_versions.filter(is_current=True))
    answers = dict(current.values_list("version__prompt").annotate(Count("pk")))
    rows = [
        {
            "prompt": one,
            "text": one.text or default_template(scenario.task),
            "examples": len(usable_examples(scenario, one)),
            "answers": answers.get(one.pk, 0),
        }
        for one in scenario.prompts.order_by("pk")
    ]
    context = {
        "rows": rows,
        "chosen": chosen_prompt(scenario),
        "development": scenario.phases.filter(purpose=Phase.Purpose.DEVELOPMENT).first(),
    }
    return render_tab(request, access, "copilot/prompts/list.html", context)


@read_only_page
def history_page(request: HttpRequest, scenario_id: int, prompt_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.VIEW_RESULTS)
    prompt, default = prompt_in(access.scenario, prompt_id), default_template(access.scenario.task)
    context = {
        "prompt": prompt,
        "is_chosen": prompt == chosen_prompt(access.scenario),
        "is_history": True,
        "changes": history_of(prompt, default),
        "default_text": default,
    }
    return render_tab(request, access, "copilot/prompts/history.html", context)


def _ask(request: HttpRequest, prompt: Prompt, question: str, button: str, **context: Any) -> HttpResponse:
    context |= {"scenario": prompt.scenario, "question": question % {"name": prompt.name}, "button": button}
    return render(request, "copilot/prompts/question.html", context | {"prompt": prompt})


@page
def choose_page(request: HttpRequest, scenario_id: int, prompt_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT)
    prompt = prompt_in(access.scenario, prompt_id)
    if request.method != "POST":
        said = consequences_of_choosing(access.scenario, prompt)
        return _ask(request, prompt, _("Choose the prompt “%(name)s”?"), _("Choose"), consequences=said)
    with refusal_as_message(request):
        named.save_prompt(access, {"chosen": True}, prompt.name)
        messages.success(request, _("“%(name)s” is now the chosen prompt.") % {"name": prompt.name})
    return redirect("copilot:prompts", scenario_id)


@page
def pick_page(request: HttpRequest, scenario_id: int, prompt_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT)
    scenario, prompt = access.scenario, prompt_in(access.scenario, prompt_id)
    revisions = str(prompt.revisions.count())
    if request.method != "POST":
        picked = named.other_examples(scenario, prompt)
        none = _("There are no settled units outside the test sample and the corpus yet.")
        return _ask(
            request,
            prompt,
            _("Give “%(name)s” these examples instead?"),
            _("Use these examples") if picked else "",
            consequences=outdated_by_prompt(scenario, prompt, picked) if picked else [none],
            examples=described(scenario, picked),
            revisions=revisions,
        )
    # After a double click, the second request must not replace the examples that were shown.
    if request.POST.get("revisions", revisions) == revisions:
        named.pick_again(access, prompt.name)
        messages.success(request, _("Saved."))
    return redirect("copilot:named-prompt", scenario_id, prompt_id)


@page
def delete_page(request: HttpRequest, scenario_id: int, prompt_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT)
    prompt = access.scenario.prompts.filter(pk=prompt_id).first()
    if prompt and request.method == "POST":
        with refusal_as_message(request):
            named.delete_prompt(access, prompt.name)
            messages.success(request, _("The prompt “%(name)s” was deleted.") % {"name": prompt.name})
    elif prompt and not prompt.is_default:
        said, question = consequences_of_deleting(access.scenario, prompt), _("Delete the prompt “%(name)s”?")
        return _ask(request, prompt, question, _("Delete"), consequences=said, is_dangerous=True)
    return redirect("copilot:prompts", scenario_id)
