"""The pages that merge a label, retire it, and undo either."""

from functools import partial
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from labeling.codebook import merging
from labeling.codebook.changes import codebook_of
from llars.workspace.codebook.tab import address_of
from scenarios.access import authorise
from scenarios.grants import Can
from scenarios.models import Scenario
from scenarios.pages import page, refusal_as_message, refusal_in
from scenarios.tasktypes.codebook import Codebook
from scenarios.tasktypes.codebook_shapes import CodebookLabel


def to_tab(request: HttpRequest, scenario: Scenario) -> HttpResponse:
    label_id = request.GET.get("label", "")
    is_known = label_id in codebook_of(scenario).labels
    return redirect(address_of(scenario, "label" if is_known else None, label_id))


def chosen_label(request: HttpRequest, scenario: Scenario) -> CodebookLabel:
    return merging.label_in(scenario, request.GET.get("label", ""))


def context_for(scenario: Scenario, label: CodebookLabel) -> dict[str, Any]:
    return {"scenario": scenario, "label": label, "back": address_of(scenario, "label", label.id)}


class MergeForm(forms.Form):
    into = forms.ChoiceField(label=gettext_lazy("Merge into"))
    also = forms.MultipleChoiceField(
        label=gettext_lazy("Other labels to merge"), required=False, widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, codebook: Codebook, label: CodebookLabel, **options: Any) -> None:
        super().__init__(**options)
        by_path: dict[str, list[tuple[str, str]]] = {codebook.path_to(label): []}
        for one in codebook.labels.values():
            if one is not label and one.flag == label.flag and not one.merged_into:
                name = one.name if one.name == one.id else f"{one.name} ({one.id})"
                by_path.setdefault(codebook.path_to(one), []).append((one.id, name))
        # The label's own group comes first, because a merge is most likely within it.
        choices: list[Any] = [
            choice
            for path, of_path in by_path.items()
            if of_path
            for choice in ([(path, of_path)] if path else of_path)
        ]
        self.fields["into"].choices = [("", _("Choose a label")), *choices]  # type: ignore[attr-defined]
        self.fields["also"].choices = choices  # type: ignore[attr-defined]

    def also_groups(self) -> Any:
        field = self["also"]
        return field.field.widget.optgroups("also", field.value() or [])


@page
def merge(request: HttpRequest, scenario_id: int) -> HttpResponse:
    """The address holds the choice, so that a POST saves exactly the merge whose effect was shown."""
    access = authorise(request.user, scenario_id, Can.EDIT)
    scenario = access.scenario
    with refusal_as_message(request):
        label, codebook = chosen_label(request, scenario), codebook_of(scenario)
        if label.merged_into:
            messages.info(request, _merged([label], codebook.labels[label.merged_into]))
            return redirect(address_of(scenario, "label", label.merged_into))
        is_chosen = "into" in request.GET and "change" not in request.GET
        initial = {"into": request.GET.get("into"), "also": request.GET.getlist("also")}
        form = MergeForm(codebook, label, data=request.GET if is_chosen else None, initial=initial)
        context = context_for(scenario, label) | {"form": form}
        if form.is_valid():
            into = form.cleaned_data["into"]
            ids = dict.fromkeys([label.id, *(id_ for id_ in form.cleaned_data["also"] if id_ != into)])
            chosen, labels = (
                merging.LabelMerge(labels=[*ids], into=into),
                [codebook.labels[id_] for id_ in ids],
            )
            with refusal_in(form):
                if request.method == "POST":
                    merging.merge_labels(access, chosen)
                    messages.success(request, _merged(labels, codebook.labels[into]))
                    # The label that stays may now need another name or description.
                    return redirect(address_of(scenario, "label", into))
                context |= _effect(scenario, chosen) | {"labels": labels, "target": codebook.labels[into]}
                return render(request, "workspace/codebook/merge_effect.html", context)
        return render(request, "workspace/codebook/merge.html", context)
    return to_tab(request, scenario)


def _merged(labels: list[CodebookLabel], target: CodebookLabel) -> str:
    names = ", ".join(label.name for label in labels)
    return _("Merged into “%(target)s”: %(names)s.") % {"target": target.name, "names": names}


def _effect(scenario: Scenario, chosen: merging.LabelMerge) -> dict[str, Any]:
    # Imported here because they load NumPy and SciPy, which most commands do not need.
    from evaluation.analysis.merge_effect import merge_effect
    from evaluation.tables.numbers import notes_on, with_interval

    effect = merge_effect(scenario, chosen)
    figures = [(_("Without this merge"), effect.without_merge), (_("With this merge"), effect.with_merge)]
    return {
        "rows": [(name, with_interval(figure)) for name, figure in figures],
        "notes": notes_on(figures),
        "warnings": merging.merge_warnings(scenario, chosen),
    }


@page
def retire(request: HttpRequest, scenario_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT)
    with refusal_as_message(request):
        label = chosen_label(request, access.scenario)
        if request.method == "POST":
            merging.set_retired(access, label.id, retired=True)
            messages.success(request, _("“%(name)s” is retired.") % {"name": label.name})
        elif not label.retired:
            warnings = merging.warnings_of(access.scenario, partial(merging.apply_retire, label.id))
            context = context_for(access.scenario, label) | {"warnings": warnings}
            return render(request, "workspace/codebook/retire.html", context)
    return to_tab(request, access.scenario)


@page
def restore(request: HttpRequest, scenario_id: int) -> HttpResponse:
    """Undoes the label's merge, or brings it back if it is retired and not merged."""
    access = authorise(request.user, scenario_id, Can.EDIT)
    scenario = access.scenario
    with refusal_as_message(request):
        label = chosen_label(request, scenario)
        if "unmerge" in request.POST:
            merging.undo_merge(access, label.id)
            messages.success(request, _("“%(name)s” is counted as itself again.") % {"name": label.name})
        elif request.method == "POST":
            merging.set_retired(access, label.id, retired=False)
            messages.success(request, _("Raters can choose “%(name)s” again.") % {"name": label.name})
        elif not label.is_offered:
            edit = merging.apply_unmerge if label.merged_into else merging.apply_restore
            context = context_for(scenario, label) | {
                "warnings": merging.warnings_of(scenario, partial(edit, label.id)),
                "target": codebook_of(scenario).labels.get(label.merged_into or ""),
                "is_split": scenario.label_splits.filter(label=label.id).exists(),
            }
            return render(request, "workspace/codebook/restore.html", context)
    return to_tab(request, scenario)
