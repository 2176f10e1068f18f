"""The ranking task type: raters sort candidates into ordered buckets."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal

from django import forms
from django.utils.functional import cached_property
from django.utils.translation import gettext, gettext_lazy
from pydantic import AfterValidator, TypeAdapter, model_validator

from scenarios import limits
from scenarios.errors import InvalidInput
from scenarios.shapes import Number, Shape
from scenarios.tasktypes import presets
from scenarios.tasktypes.base import Config, Outline, TaskType, choice_of, only_value
from scenarios.tasktypes.dimensions import Candidate, Candidates, Cell, Dimension
from scenarios.tasktypes.entry_editor import EntriesField
from scenarios.tasktypes.labels import Entry, categories_of, distinct, some

RANK = "rank"


class Bucket(Entry):
    place = "config.buckets"

    order: Number | None = None


def _best_first(buckets: list[Bucket]) -> list[Bucket]:
    """Sorts the buckets by `order` and then clears it, so that only their position in the list counts."""
    orders = [bucket.order for bucket in buckets if bucket.order is not None]
    if orders and len(set(orders)) != len(buckets):
        raise ValueError(
            gettext('must give each bucket a different "order", or leave "order" out for all buckets')
        )
    return [
        bucket.model_copy(update={"order": None}) for bucket in sorted(buckets, key=lambda b: b.order or 0)
    ]


Buckets = Annotated[list[Bucket], some, distinct, AfterValidator(_best_first)]


class Group(Entry):
    place = "config.groups"

    buckets: Buckets


class RankingConfig(Shape):
    place = "config"

    mode: Literal["simple", "multi_group"] = "simple"
    buckets: Buckets | None = None
    groups: Annotated[list[Group], some, distinct] | None = None
    allow_ties: bool = True
    require_complete: bool = True

    @model_validator(mode="after")
    def _suits_the_mode(self) -> "RankingConfig":
        if (self.mode == "multi_group") != bool(self.groups) or not (self.groups or self.buckets):
            raise ValueError(
                gettext('needs either "buckets", or the mode "multi_group" together with "groups"')
            )
        return self


class Ranking(TaskType):
    name = gettext_lazy("Ranking")
    summary = gettext_lazy(
        "Raters sort an item’s candidates into ordered buckets, from the best to the worst."
    )
    function_type_id = 1
    config_model = RankingConfig
    template = "scenarios/tasktypes/ranking.html"
    icon = "list-ordered"
    brief = (
        "Sort each candidate below into a bucket. Read them all first. "
        "Their order is random, and neither it nor their length is a reason to prefer one."
    )
    list_key = "buckets"
    has_candidates = True
    judges_systems = True
    presets = (presets.THREE_BUCKETS, presets.PLACES)

    @classmethod
    def why_unsuited(cls, item: Outline) -> str | None:
        return None if item.candidates else gettext("it has no candidates.")

    @classmethod
    def fit(cls, item: Outline) -> int:
        return 6

    @classmethod
    def fitted(cls, config: Config, items: Sequence[Outline]) -> Config:
        names = dict.fromkeys(one.group for item in items for one in item.candidates if one.group)
        if not names:
            return config
        groups = [{"id": name, "buckets": config["buckets"]} for name in list(names)[: limits.LABELS]]
        return config | {"mode": "multi_group", "buckets": None, "groups": groups}

    @cached_property
    def _buckets(self) -> dict[str, list[str]]:
        return {one.id: [category.id for category in one.categories] for one in self.dimensions()}

    def _group_of(self, candidate: Candidate) -> str:
        return str(candidate.group) if self.config.groups else RANK

    def dimensions(self) -> list[Dimension]:
        groups = self.config.groups or [Group(id=RANK, label=gettext("Buckets"), buckets=self.config.buckets)]
        return [
            Dimension(
                one.id,
                "ordinal",
                categories_of(one.buckets),
                one.name,
                one.explanation,
                per_candidate=True,
                forbids_ties=not self.config.allow_ties,
            )
            for one in groups
        ]

    def faults_of_candidates(self, candidates: Candidates) -> Iterator[str]:
        for group, count in Counter(map(self._group_of, candidates)).items():
            if group not in self._buckets:
                yield gettext("each candidate must be in one of these groups: %(ids)s.") % {
                    "ids": ", ".join(self._buckets)
                }
            elif (
                count > len(self._buckets[group])
                and self.config.require_complete
                and not self.config.allow_ties
            ):
                cause = gettext(
                    "its %(count)d candidates do not fit into %(buckets)d buckets, because ties are not "
                    "allowed."
                )
                yield cause % {"count": count, "buckets": len(self._buckets[group])}

    def in_page_order(self, candidates: Candidates) -> Candidates:
        return [one for group in self._buckets for one in candidates if self._group_of(one) == group]

    def answer_model(self, candidates: Candidates) -> TypeAdapter[Any]:
        return self._answer_model

    def check_answer(self, value: Any, candidates: Candidates = ()) -> Any:
        answer = {key: bucket for key, bucket in super().check_answer(value).items() if bucket is not None}
        groups = {candidate.id: self._group_of(candidate) for candidate in candidates}
        for key, bucket in answer.items():
            if key not in groups:
                raise _refused(gettext("The item has no candidate “%(id)s”.") % {"id": key[:80]})
            if bucket not in self._buckets.get(groups[key], ()):
                raise _refused(
                    gettext("The bucket “%(id)s” does not belong to the candidate’s group.") % {"id": bucket}
                )
        if not self.config.allow_ties and len({(groups[key], answer[key]) for key in answer}) < len(answer):
            raise _refused(gettext("Ties are not allowed, so each bucket can hold only one candidate."))
        return answer or None

    def cells(self, answer: dict[str, str], candidates: Candidates) -> list[Cell]:
        return [Cell(self._group_of(one), one.id, answer[one.id]) for one in candidates if one.id in answer]

    def answer_from(self, cells: Sequence[Cell]) -> dict[str | None, str]:
        return {
            one.candidate: only_value([c for c in cells if c.candidate == one.candidate]) for one in cells
        }

    def is_complete(self, answer: dict[str, str], candidates: Candidates) -> bool:
        return len(answer) == len(candidates) or not self.config.require_complete

    def with_candidates_renamed(self, answer: dict[str, str], names: Mapping[str, str]) -> dict[str, str]:
        """Renames the candidates and sorts them, because their order would reveal the import order."""
        return dict(sorted((names[key], bucket) for key, bucket in answer.items()))

    def rules_for_models(self) -> list[str]:
        ties = "may hold several candidates" if self.config.allow_ties else "holds one candidate at most"
        return [f"The buckets are listed from the best to the worst. A bucket {ties}."]

    def keys(self) -> list[tuple[str, str]]:
        return [
            (
                "1–9",
                gettext("Put the selected candidate into the bucket with this number, and select the next"),
            ),
            ("↑ ↓", gettext("Select another candidate")),
            (gettext("Del"), gettext("Take the selected candidate out of its bucket")),
        ]

    def config_fields(self) -> dict[str, forms.Field]:
        config, stored = self.config, self.config.model_dump()
        lists = {f"group{n}": group for n, group in enumerate(stored["groups"] or ())} or {"buckets": stored}
        best_first = gettext("List the buckets from best to worst.")
        return {
            key: EntriesField(holder["buckets"], ["color"], label=dimension.name, help_text=best_first)
            for (key, holder), dimension in zip(lists.items(), self.dimensions(), strict=True)
        } | {
            "allow_ties": forms.BooleanField(
                label=gettext("A bucket may hold several candidates"),
                required=False,
                initial=config.allow_ties,
            ),
            "require_complete": forms.BooleanField(
                label=gettext("Every candidate must be sorted"),
                required=False,
                initial=config.require_complete,
            ),
        }

    def config_from(self, values: Config) -> Config:
        values, groups = dict(values), self.config.model_dump()["groups"]
        groups = groups and [group | {"buckets": values.pop(f"group{n}")} for n, group in enumerate(groups)]
        return values | {"mode": self.config.mode, "groups": groups}

    def with_list(self, entries: list[Config]) -> Config:
        config = self.config.model_dump(mode="json")
        groups = [group | {"buckets": entries} for group in config["groups"] or ()]
        return config | ({"groups": groups} if groups else {"buckets": entries})

    @cached_property
    def _answer_model(self) -> TypeAdapter[Any]:
        bucket: Any = choice_of([*dict.fromkeys(one for ids in self._buckets.values() for one in ids)])
        return TypeAdapter(dict[str, bucket | None])


def _refused(cause: str) -> InvalidInput:
    return InvalidInput(cause, field="value")
