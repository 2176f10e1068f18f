"""The tree of groups and labels: which labels are offered, and what each label is counted as."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from django.utils.functional import cached_property
from django.utils.translation import gettext as _

from scenarios.db.search import fold
from scenarios.tasktypes.codebook_shapes import CodebookLabel, Group
from scenarios.tasktypes.dimensions import Category
from scenarios.tasktypes.labels import categories_of

MOST_LABELS_LISTED = 15


class Codebook:
    def __init__(self, labels: Sequence[CodebookLabel], groups: Sequence[Group]) -> None:
        self.labels = {label.id: label for label in labels}
        self.groups = {group.id: group for group in groups}

    def groups_above(self, entry: CodebookLabel | Group) -> list[Group]:
        """Returns the groups that contain the entry, starting at the top."""
        parent = entry.parent if isinstance(entry, Group) else entry.group
        return [*self.groups_above(self.groups[parent]), self.groups[parent]] if parent else []

    def path_to(self, entry: CodebookLabel | Group) -> str:
        """Names the groups that contain the entry, as in "Exploring > Questions"."""
        return " > ".join(group.name for group in self.groups_above(entry))

    @cached_property
    def levels(self) -> int:
        """The number of levels of groups above the deepest label."""
        return max(len(self.groups_above(label)) for label in self.labels.values())

    @cached_property
    def merges(self) -> dict[str, str]:
        """Maps each merged label to the label that it is counted as, through any number of merges."""

        def target_of(label: CodebookLabel) -> str:
            while label.merged_into:
                label = self.labels[label.merged_into]
            return label.id

        return {id_: target_of(label) for id_, label in self.labels.items() if label.merged_into}

    @cached_property
    def ended(self) -> list[CodebookLabel]:
        """The labels that are retired or merged."""
        return [label for label in self.labels.values() if not label.is_offered]

    @cached_property
    def top_groups(self) -> list[tuple[Group, int]]:
        """The groups at the top level, each with the number of labels that it offers at any level."""
        sizes = Counter(self.groups_above(label)[0].id for label in self.offered() if label.group)
        return [(group, sizes[id_]) for id_, group in self.groups.items() if not group.parent]

    @property
    def is_short_list(self) -> bool:
        """Whether a page can show the codebook as a plain list of its labels."""
        return not (self.groups or self.ended) and len(self.labels) <= MOST_LABELS_LISTED

    def offered(self, speaker: str | None = None) -> list[CodebookLabel]:
        """Returns the labels that can be chosen on a span of this speaker. None means any speaker."""
        return [one for one in self.labels.values() if one.is_offered and fits_speaker(one, speaker)]

    def has_label_for(self, speaker: str) -> bool:
        """Whether more than flags can be chosen on a span of this speaker."""
        return any(not label.flag for label in self.offered(speaker))

    def covers(self, other: "Codebook") -> bool:
        """Whether it has every label of `other`, and offers each of them wherever `other` does."""

        def covers_label(own: CodebookLabel, label: CodebookLabel) -> bool:
            speakers = not own.speakers or (label.speakers and set(label.speakers) <= set(own.speakers))
            return own.flag == label.flag and (not label.is_offered or bool(own.is_offered and speakers))

        return all(
            id_ in self.labels and covers_label(self.labels[id_], one) for id_, one in other.labels.items()
        )

    def counting(
        self, depth: int | None, *, merges: bool, built_in: Collection[str] = ()
    ) -> tuple[list[Category], dict[str, str]]:
        """Returns the categories that are counted, and maps each label's id to the id of its category.

        `built_in` has the ids of the answers that are not in the codebook.
        """
        entries: dict[str, CodebookLabel | Group] = {}
        for id_ in self.labels:
            label = self.labels[self.merges.get(id_, id_) if merges else id_]
            above = self.groups_above(label)
            entries[id_] = above[depth - 1] if depth and depth <= len(above) and not label.flag else label

        taken = {*built_in, *(entry.id for entry in entries.values() if isinstance(entry, CodebookLabel))}
        # A label keeps its colour whatever is merged.
        of_label = {one.id: one for one in categories_of(list(self.labels.values()))}
        of_group = {one.id: one for one in categories_of(list(self.groups.values()))}

        def category_of(entry: CodebookLabel | Group) -> Category:
            if isinstance(entry, CodebookLabel):
                return of_label[entry.id]
            # A group may have the same id as an answer.
            return replace(of_group[entry.id], id=f"{entry.id} >" if entry.id in taken else entry.id)

        counted = {id_: category_of(entry) for id_, entry in entries.items()}
        in_order = {
            counted[id_].id: (counted[id_], entry)
            for id_, entry in entries.items()
            if not (merges and id_ in self.merges)
        }
        return self._named_apart(list(in_order.values())), {id_: one.id for id_, one in counted.items()}

    def _named_apart(self, pairs: list[tuple[Category, CodebookLabel | Group]]) -> list[Category]:
        """Adds the groups to names that occur more than once, as in "Other (Client)"."""
        namesakes = defaultdict(list)
        for category, entry in pairs:
            namesakes[category.name].append((category, entry))
        names: dict[str, str] = {}
        for name, same in namesakes.items():
            if len(same) > 1:
                additions = self._additions([entry for _category, entry in same])
                names |= {
                    one.id: f"{name} ({added})"
                    for (one, _entry), added in zip(same, additions, strict=True)
                    if added
                }
        return [replace(one, name=names[one.id]) if one.id in names else one for one, _entry in pairs]

    def _additions(self, namesakes: list[CodebookLabel | Group]) -> Iterator[str]:
        paths = [tuple(group.name for group in self.groups_above(entry)) for entry in namesakes]
        with_path, with_group = Counter(paths), Counter(name for path in paths for name in set(path))
        for entry, path in zip(namesakes, paths, strict=True):
            addition = next((name for name in path if with_group[name] == 1), " > ".join(path))
            if with_path[path] == 1:
                yield addition
            elif isinstance(entry, Group):
                # A group can have the same name as a label beside it.
                yield ", ".join([*filter(None, [addition]), _("group")])
            else:
                # Labels for different speakers can have the same name in one group.
                yield ", ".join(entry.speakers) or addition


def fits_speaker(label: CodebookLabel, speaker: str | None) -> bool:
    return speaker is None or not label.speakers or fold(speaker) in map(fold, label.speakers)
