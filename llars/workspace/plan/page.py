"""The page that adds the samples to a study. Afterwards it shows them, and draws more."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from evaluation.tables import numbers
from labeling.models import Phase, Rater
from labeling.phases import samples
from labeling.phases.progress import progress_by_phase
from labeling.phases.sample_checks import sample_warnings, why_fixed
from llars.workspace.plan import preview
from llars.workspace.plan.groups import small_groups
from llars.workspace.plan.sizes import SamplingFrame, SizesForm, share_of_a_rater
from scenarios.access import Access, authorise
from scenarios.fields import PlainForm
from scenarios.grants import Can
from scenarios.models import Scenario
from scenarios.pages import page, posted, refusal_as_message, refusal_in, render_tab


class NewSamplesForm(SizesForm):
    seed = forms.IntegerField(
        label=gettext_lazy("Seed"),
        help_text=gettext_lazy(
            "Leave it empty for a random one. The same seed and items give the same draw."
        ),
        min_value=0,
        max_value=2**53 - 1,
        required=False,
    )

    def __init__(self, data: Any, scenario: Scenario, frame: SamplingFrame) -> None:
        super().__init__(data)
        self.scenario = scenario
        self.ask_for_sizes(frame)
        if scenario.phases.filter(purpose=Phase.Purpose.DEVELOPMENT).exists():
            self.fields["development"].initial = 0

    def clean(self) -> None:
        self.check_sizes()
        if not self.frame.items and self.scenario.items.exists():
            self.add_error(None, _("The present phases leave no item to draw. Import more items first."))

    def share_of_each(self, items: int) -> float:
        raters = self.scenario.raters.counted().filter(
            kind=Rater.Kind.HUMAN, is_assessor=True, user__isnull=False
        )
        return share_of_a_rater(
            raters.count(), self.scenario.raters_per_item, self.scenario.common_items, items
        )


class GrowingForm(PlainForm):
    def __init__(self, data: Any, drawn: int, left: int) -> None:
        super().__init__(data)
        self.fields["size"] = forms.IntegerField(
            label=_("New size of the test sample, in items"),
            help_text=_("It keeps its items, and the others are drawn at random from the corpus."),
            min_value=drawn + 1,
            max_value=drawn + left,
            error_messages={
                "min_value": _("The test sample already has %(count)d items. Enter a larger number.")
                % {"count": drawn}
            },
        )


@page
def plan(request: HttpRequest, scenario_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT if request.method == "POST" else Can.VIEW_RESULTS)
    test = samples.phase_for(access.scenario, Phase.Purpose.TEST)
    return _show(request, access, test) if test else _add(request, access)


def _add(request: HttpRequest, access: Access) -> HttpResponse:
    scenario, items = access.scenario, preview.items_to_draw_from(access.scenario)
    typed = request.GET if "test" in request.GET else None
    form = NewSamplesForm(posted(request) or typed, scenario, preview.frame_of(items))
    if request.method == "POST" and form.is_valid():
        with refusal_in(form):
            samples.add_sample_phases(access, **form.cleaned_data)
            messages.success(request, _("The samples and the corpus were added."))
            return redirect("workspace", scenario.pk)
    context = {"form": form, "consequences": [*preview.consequences(scenario, items)]}
    return render_tab(request, access, "workspace/plan/add.html", context)


def _show(request: HttpRequest, access: Access, test: Phase) -> HttpResponse:
    scenario, drawn = access.scenario, test.items.count()
    left = scenario.items.filter(phase__purpose=Phase.Purpose.CORPUS).count()
    form = GrowingForm(request.POST if "size" in request.POST else None, drawn, left)
    form.initial["size"] = request.GET.get("size")
    if request.method == "POST" and not form.errors:
        with refusal_as_message(request):
            messages.success(request, _draw(request, access, test, form))
        return redirect("workspace:plan", scenario.pk)
    context = {
        "form": form if drawn and left else None,
        "parts": progress_by_phase(list(scenario.phases.all())),
        "late": samples.late_items(scenario).count(),
        "may_draw_again": not why_fixed(test),
        "small_groups": small_groups(test),
        "warnings": sample_warnings(scenario),
    }
    return render_tab(request, access, "workspace/plan/samples.html", context)


def _draw(request: HttpRequest, access: Access, test: Phase, form: GrowingForm) -> str:
    """Does what the button says, and returns the result in words."""
    if form.is_valid():
        samples.grow_test_phase(access, form.cleaned_data["size"])
    elif "late" in request.POST:
        samples.draw_late_share(access)
    elif "again" in request.POST:
        samples.draw_again(access)
    else:
        # The form that adds the samples was sent twice, or from an older tab.
        return _("This scenario already has a test sample.")
    count = test.items.count()
    words = ngettext(
        "The test sample now has %(count)s item.", "The test sample now has %(count)s items.", count
    )
    return words % {"count": numbers.whole(count)}
