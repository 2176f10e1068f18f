"""The home page, which lists the scenarios that the user manages or was invited to."""

from dataclasses import dataclass

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from labeling.importing.drafts.storage import drafts_without_scenario
from labeling.models import Draft
from labeling.phases.progress import OwnProgress, own_progress
from llars.demo.start import offers_among
from scenarios import team
from scenarios.access import Access, User, access_to, authorise, is_researcher, scenarios_named_to
from scenarios.db.search import fold
from scenarios.grants import Can
from scenarios.hooks import Progress
from scenarios.models import Status
from scenarios.pages import action, read_only_page, refusal_as_message
from scenarios.shapes import in_language, parse
from scenarios.status import progress_of, status_of, why_voting_is_closed
from scenarios.tasktypes import TASK_TYPES

CARDS_PER_PAGE = 48


@dataclass(frozen=True)
class Card:
    access: Access
    status: Status
    # The progress of all raters, or None if the user is not a manager.
    overall: Progress | None
    own: OwnProgress | None

    @property
    def is_invitation(self) -> bool:
        membership = self.access.membership
        if not self.access.is_manager or self.access.is_invited:
            return True
        return self.access.has_queue and bool(membership and membership.invited_by_id)

    @property
    def progress_name(self) -> str:
        return _("People’s votes") if self.overall and self.overall.models else _("All raters")

    @property
    def has_only_models_votes(self) -> bool:
        return bool(self.overall and self.overall.done_by_models and not self.overall.done_by_people)

    @property
    def has_open_work(self) -> bool:
        return bool(self.own and self.own.has_open_work and not why_voting_is_closed(self.access.scenario))


class Search(forms.Form):
    search = forms.CharField(required=False)
    type = forms.ChoiceField(required=False, choices=[(key, task.name) for key, task in TASK_TYPES.items()])
    status = forms.ChoiceField(required=False, choices=Status.choices)

    def wanted(self, field: str) -> str:
        self.is_valid()
        return self.cleaned_data.get(field, "")

    def finds_text(self, text: str) -> bool:
        return all(word in fold(text) for word in fold(self.wanted("search")).split())

    def finds(self, card: Card) -> bool:
        scenario = card.access.scenario
        return (
            self.finds_text(f"{scenario.name} {in_language(scenario.description)}")
            and self.wanted("type") in ("", scenario.type)
            and self.wanted("status") in ("", card.status)
        )


@read_only_page
def home(request: HttpRequest) -> HttpResponse:
    user: User = request.user
    accesses = access_to(user, list(scenarios_named_to(user)))
    cards = _cards(request.user, [access for access in accesses if access.knows_it])
    tabs = {
        "mine": [card for card in cards if card.access.is_manager],
        "invitations": [card for card in cards if card.is_invitation],
    }
    tab = request.GET.get("tab", "")
    if tab not in tabs:
        is_rater = not tabs["mine"] and (tabs["invitations"] or not is_researcher(request.user))
        tab = "invitations" if is_rater else "mine"
    search = Search(request.GET)
    listed = [access.scenario.name for access in accesses if not access.knows_it]
    context = {
        "tab": tab,
        "counts": {name: len(of_tab) for name, of_tab in tabs.items()},
        "pending": sum(card.access.is_invited for card in cards),
        "drafts": drafts_without_scenario(user, Draft.Kind.ITEMS).count(),
        "studies": drafts_without_scenario(user, Draft.Kind.STUDY).count(),
        "demo": offers_among(accesses) if user.is_demo else [],
        "search": search,
        "has_cards": bool(tabs[tab]),
        "page": Paginator([*filter(search.finds, tabs[tab])], CARDS_PER_PAGE).get_page(
            request.GET.get("page")
        ),
        "listed": [*filter(search.finds_text, listed)] if tab == "mine" else [],
    }
    return render(request, "workspace/home.html", context)


def _cards(user: User, accesses: list[Access]) -> list[Card]:
    """Returns the cards: pending invitations first, archived scenarios last, and otherwise newest first."""
    scenarios = [access.scenario for access in accesses]
    overall = progress_of(scenarios)
    own = own_progress(scenarios, user)
    cards = [
        Card(
            access,
            status_of(scenario, overall[scenario.pk], for_manager=access.is_manager),
            overall[scenario.pk] if access.is_manager else None,
            own.get(scenario.pk) if access.votes else None,
        )
        for access, scenario in zip(accesses, scenarios, strict=True)
    ]
    return sorted(cards, key=lambda card: (not card.access.is_invited, card.status == Status.ARCHIVED))


@action
def answer_invitation(request: HttpRequest, scenario_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, None)
    with refusal_as_message(request):
        response = parse(team.InvitationAnswer, request.POST.dict()).response
        membership = team.answer_invitation(access, response)
        if response == "accept":
            return redirect("labeling:overview" if membership.is_assessor else "workspace", scenario_id)
        message = (
            _("You have left “%(name)s”.")
            if membership.is_removed
            else _("You have declined the invitation to “%(name)s”.")
        )
        messages.success(request, message % {"name": access.scenario})
    return redirect(invitations_url())


@read_only_page
def leave(request: HttpRequest, scenario_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.VIEW)
    return render(request, "workspace/leave.html", {"scenario": access.scenario, "back": invitations_url()})


def invitations_url() -> str:
    return reverse("home") + "?tab=invitations"
