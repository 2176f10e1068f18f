"""What the Evaluation tab's pages share: the filters, the menu, and the people's alpha."""

from typing import Annotated, Any, NamedTuple
from urllib.parse import parse_qsl, urlencode, urljoin

from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.functional import cached_property
from django.utils.translation import gettext as _
from pydantic import Field

from copilot.models import Arm
from evaluation.analysis.agreement import Agreement
from evaluation.analysis.alt_test import usual_epsilon, with_epsilon
from evaluation.analysis.copilot import assisted_in_figures, has_had_copilot
from evaluation.analysis.scope import Scope
from evaluation.selection import EXCLUDED_RATERS, RATER_KINDS, Key
from evaluation.stats.figure import Figure
from evaluation.tables import numbers, wording
from evaluation.tables.topics import TOPICS, Inquiry
from labeling.models import Phase, Rater
from scenarios.access import Access
from scenarios.models import Scenario
from scenarios.pages import render_tab
from scenarios.shapes import parse
from scenarios.tasktypes.dimensions import Dimension

# These query parameters are kept when the user goes to another page of the tab.
FILTERS = {"raters", "copilot", "versions", "phase", "depth", "merges", "excluded", "dimension", "epsilon"}


class PageQuery(Inquiry):
    dimension: str | None = None
    rater_page: Key = 1
    # Two raters, and an answer of each.
    a: Key | None = None
    b: Key | None = None
    x: Annotated[str, Field(max_length=4000)] | None = None
    y: Annotated[str, Field(max_length=4000)] | None = None


class Choice(NamedTuple):
    name: str
    address: str
    is_current: bool


class Menu(NamedTuple):
    shown: list[Choice]
    folded: list[Choice]

    @property
    def is_unfolded(self) -> bool:
        return any(entry.is_current for entry in self.folded)


def has_findings(scenario: Scenario) -> bool:
    """How often the first of a generated pair wins says nothing. The leaderboard has those findings."""
    return not scenario.task.pairing or scenario.phases.filter(purpose=Phase.Purpose.TEST).exists()


def band_of(alpha: Figure) -> dict[str, str] | None:
    names = {"good": _("High agreement"), "fair": _("Moderate agreement"), "poor": _("Low agreement")}
    tone = numbers.tone_of(alpha.value)
    return {"tone": tone, "name": names[tone]} if tone else None


def dimension_named(dimensions: list[Dimension], id_: str | None) -> Dimension:
    """Returns the dimension with this id, or the first one, since a link may name a deleted dimension."""
    return next((one for one in dimensions if one.id == id_), dimensions[0])


class Tab:
    def __init__(
        self, request: HttpRequest, access: Access, page: str, query: PageQuery | None = None
    ) -> None:
        """`page` is the key of the menu entry to highlight."""
        self.request, self.access, self.page = request, access, page
        self._usual_epsilon = usual_epsilon(access.scenario)
        self.query = with_epsilon(query or parse(PageQuery, request.GET.dict()), self._usual_epsilon)
        self.scope = Scope(access.scenario, self.query, rater_page=self.query.rater_page)
        self.base = reverse("evaluation:page", args=[access.scenario.pk])
        self.filters = {name: one for name, one in self._parameters(self.query).items() if name in FILTERS}
        self.dimensions = self.scope.task.dimensions()
        self.dimension = dimension_named(self.dimensions, self.query.dimension)

    @cached_property
    def agreement(self) -> Agreement:
        return self.scope.agreements[self.dimension.id]

    def both_raters(self) -> tuple[Scope, int, int]:
        """Returns the two raters in the query, with a scope that includes them whatever the rater filter."""
        scope, a, b = self.scope.under(raters="all", versions="all"), self.query.a, self.query.b
        if a is None or b is None or a == b or not {a, b} <= scope.raters.keys():
            raise Http404
        return scope, a, b

    def address_of(self, link: str) -> str:
        path, _mark, own = link.partition("?")
        # An empty value in the link clears that filter.
        query = self.filters | dict(parse_qsl(own, keep_blank_values=True))
        return _address(urljoin(self.base, path), {name: one for name, one in query.items() if one != ""})

    def adjudication(self) -> str:
        """Returns the URL of the adjudication page, with the current filters that it supports."""
        # Adjudication counts labels with their merges, and the keys of other answers mean nothing there.
        answers = () if self.scope.depth or self.query.merges == "ignore" else ("x", "y")
        shared = self.query.model_dump(
            include={"phase", "excluded", "dimension", "item", *answers}, exclude_defaults=True
        )
        return _address(f"{self.base}adjudicate/", shared)

    def changed(self, **filters: Any) -> str:
        """Returns the URL of this page with changed filters."""
        return _address(self.request.path, self._parameters(self.query.model_copy(update=filters)))

    def _parameters(self, query: PageQuery) -> dict[str, Any]:
        """Returns what differs from the defaults. That of the margin depends on the scenario."""
        margin = {} if query.epsilon == self._usual_epsilon else {"epsilon": query.epsilon}
        return query.model_dump(exclude={"epsilon"}, exclude_defaults=True) | margin

    def choices(self, field: str, names: dict[Any, str], current: Any = None) -> list[Choice]:
        current = current or getattr(self.query, field)
        # An answer's key is valid in only one dimension, and for one way of counting labels.
        reset = {"x": None, "y": None} if field in ("dimension", "depth", "merges") else {}
        return [
            Choice(name, self.changed(**{field: value}, **reset), value == current)
            for value, name in names.items()
        ]

    def menu(self) -> Menu:
        names = {
            key: str(topic.name)
            for key, topic in TOPICS.items()
            if key == self.page or topic.applies(self.scope)
        }
        first = {key: names.pop(key) for key in ("agreement", "answers")}
        entries = first | {"disputes": _("Disagreements"), "raters": _("Raters")} | names
        entries |= {"findings": _("Findings"), "export": _("Export and report")}
        if self.page != "findings" and not has_findings(self.access.scenario):
            del entries["findings"]
        choices = {
            key: Choice(name, self.address_of("" if key == "agreement" else f"{key}/"), key == self.page)
            for key, name in entries.items()
        }
        folded = [
            choices.pop(key) for key in ("raters", "findings") if key in choices and self.is_plain_study
        ]
        return Menu([*choices.values()], folded)

    @cached_property
    def is_plain_study(self) -> bool:
        """Returns whether there is no phase, check, pool, model or excluded rater."""
        scenario = self.access.scenario
        return not (
            scenario.has_pool
            or scenario.checks
            or self.excluded_count
            or scenario.phases.exists()
            or scenario.raters.filter(kind=Rater.Kind.LLM).exists()
        )

    def filter_groups(self) -> dict[str, list[Choice]]:
        groups = {_("Raters"): self.choices("raters", {key: str(name) for key, name in RATER_KINDS.items()})}
        if phases := dict(self.access.scenario.phases.values_list("pk", "name")):
            groups[_("Phase")] = self.choices("phase", {None: _("All"), **phases})
        groups |= self.counting_groups()
        if self.query.copilot or has_had_copilot(self.scope):
            groups[_("Co-pilot filter")] = self.choices(
                "copilot", {None: _("All votes"), **{arm.value: str(arm.label) for arm in Arm}}
            )
        if self.access.scenario.raters.filter(is_superseded=True).exists():
            groups[_("Prompt versions")] = self.choices(
                "versions", {"current": _("Current"), "all": _("All")}
            )
        return groups

    def counting_groups(self) -> dict[str, list[Choice]]:
        """Returns the filters that say what a label is counted as, and whether excluded raters count."""
        groups = {}
        if levels := wording.levels(self.scope):
            # A lone number would not say what it counts.
            short = {1: _("Groups")} if len(levels) == 2 else {}
            groups[_("Level")] = [
                Choice(
                    short.get(depth or 0) or str(depth or one.name), one.address, depth == self.scope.depth
                )
                for depth, one in zip(levels, self.choices("depth", levels), strict=True)
            ]
        if self.scope.merges:
            groups[_("Merged labels")] = self.choices(
                "merges", {"apply": _("Counted as one"), "ignore": _("As chosen")}
            )
        if self.excluded_count:
            names = {key: str(name) for key, name in EXCLUDED_RATERS.items()}
            groups[_("Excluded raters")] = self.choices("excluded", names)
        return groups

    @cached_property
    def excluded_count(self) -> int:
        return self.access.scenario.raters.filter(is_excluded=True).count()

    def dimension_choices(self) -> list[Choice]:
        names = {one.id: one.name for one in self.dimensions}
        return self.choices("dimension", names, self.dimension.id) if len(names) > 1 else []

    @cached_property
    def peoples_agreement(self) -> Agreement:
        """A page that has loaded the people's votes in another scope sets this, to save a second read."""
        return self.scope.people.agreements[self.dimension.id]

    def peoples_alpha(self) -> dict[str, Any]:
        alpha = self.peoples_agreement.alpha
        return {"words": numbers.with_interval(alpha), "band": band_of(alpha)}

    def address_of_models(self) -> str:
        """Returns this page's URL for the models' votes, if it is empty because only they have voted."""
        topic = TOPICS.get(self.page)
        follows_filter = not (topic and topic.own_votes) and self.query.a is None
        return self.changed(raters="llm") if follows_filter and self.scope.misses_the_only_votes() else ""

    def address_with_models(self) -> str:
        """Returns this page's URL for people and models, if it scores each rater and leaves models out."""
        is_missing = self.page in ("truth", "gold") and self.query.raters == "human"
        return (
            self.changed(raters="all")
            if is_missing and self.scope.under(raters="llm").stored.exists()
            else ""
        )

    def assistance(self) -> dict[str, Any] | None:
        """Returns the number of votes made with a suggestion visible and the control group's alpha.

        Returns None if the selection has no such votes.
        """
        people = self.scope.people
        if not (votes := assisted_in_figures(people)):
            return None
        control = people.under(copilot="control").agreements[self.dimension.id].alpha
        return {
            "votes": votes,
            "alpha": control.value is not None and numbers.with_interval(control),
            "address": self.changed(raters="human", copilot="control"),
        }

    def render(self, template: str, context: dict[str, Any]) -> HttpResponse:
        return render_tab(self.request, self.access, f"evaluation/{template}.html", {"tab": self, **context})


def _address(path: str, query: dict[str, Any]) -> str:
    return f"{path}?{urlencode(query)}" if query else path
