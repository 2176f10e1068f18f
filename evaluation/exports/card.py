"""The dataset card: a description of the files, followed by the methods report."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from django.utils.translation import gettext as _

from evaluation.exports.sheets import Sheet, to_json
from evaluation.exports.source import Source
from evaluation.exports.units import VOTE
from evaluation.report.building import report_on
from evaluation.report.formats import as_markdown
from evaluation.report.parts import Section, Verbatim, prose_table
from evaluation.selection import RATER_KINDS, Selection
from evaluation.tables import numbers
from evaluation.tables.parts import Exhibit
from evaluation.tables.topics import Inquiry
from scenarios.tasktypes import TaskType

CODEBOOK, CANDIDATES, MESSAGES = "codebook.json", "candidates.jsonl", "messages.jsonl"
LOADING = """import datasets
import pandas as pd

splits = datasets.load_dataset("path/to/this/folder")
units = pd.read_parquet("path/to/this/folder/data")"""


class Split(NamedTuple):
    name: str
    source: Source

    @property
    def path(self) -> str:
        # The Hugging Face Hub names its own files like this.
        return f"data/{self.name}-00000-of-00001.parquet"


def has_messages(task: TaskType, columns: Sequence[str]) -> bool:
    """A span's row lacks the rest of its conversation. Whoever leaves out the texts gets no messages."""
    return task.has_spans and {"item_id", "text"} <= set(columns)


def card_for(source: Source, sheet: Sheet, splits: Sequence[Split], *, has_candidates: bool) -> str:
    filters = source.selection.model_dump(include=set(Selection.model_fields))
    # Having everyone's votes in the files is no reason to pool people and models in a figure.
    inquiry = Inquiry(**filters | {"raters": "llm" if filters["raters"] == "llm" else "human"})
    report = report_on(source.scenario, inquiry, pseudonyms=source.pseudonyms)
    files = _files(splits, has_candidates, has_messages(source.task, sheet.columns))
    own = Section(
        _("The dataset"),
        [
            _(
                "Each row is a unit with one dimension, candidate or label. It has the text, the gold answer "
                "and each rater’s vote. The sections after this one are the study’s methods report."
            )
        ],
        exhibits=[
            prose_table("files", _("Files"), [_("File"), _("Content")], files),
            prose_table("columns", _("Columns"), [_("Column"), _("Content")], _columns(source, sheet)),
            *_names_of_values(source),
            *_models(source, sheet),
        ],
        verbatims=[Verbatim(_("Loading the dataset"), LOADING)],
    )
    return _front_matter(source, splits) + as_markdown(replace(report, sections=[own, *report.sections]))


def _front_matter(source: Source, splits: Sequence[Split]) -> str:
    """Returns the YAML from which the `datasets` library and the Hub read the splits."""
    # Some characters that JSON leaves as they are would be line breaks or errors in YAML.
    name = "".join(letter if letter.isprintable() else " " for letter in source.scenario.name)
    lines = [f"pretty_name: {to_json(name)}", "configs:", "- config_name: default", "  data_files:"]
    for split in splits:
        lines += [f"  - split: {to_json(split.name)}", f"    path: {to_json(split.path)}"]
    return "\n".join(["---", *lines, "---", "", ""])


def _files(splits: Sequence[Split], has_candidates: bool, with_messages: bool) -> Iterator[tuple[str, str]]:
    for split in splits:
        phase = split.source.phase
        content = _("The phase “%(phase)s”. Items: %(items)s.") if phase else _("Items: %(items)s.")
        facts = {"phase": phase, "items": numbers.whole(split.source.items.count())}
        yield split.path, content % facts
    yield CODEBOOK, _("The instructions, and the possible answers with their descriptions.")
    if has_candidates:
        yield CANDIDATES, _("The text and source of each item’s first and second candidate.")
    if with_messages:
        yield MESSAGES, _("The whole conversations: every message of every speaker, with its spans.")


def _names_of_values(source: Source) -> list[Exhibit]:
    """The files have ids, and a label keeps its id when it is renamed."""
    values = (one for dimension in source.task.dimensions() for one in dimension.categories)
    lines = dict.fromkeys((str(one.id), one.name) for one in values if not one.is_flag)
    if source.task.codebook is None or all(id_ == name for id_, name in lines):
        return []
    return [prose_table("values", _("Labels"), [_("Id in the files"), _("Name")], lines)]


def _models(source: Source, sheet: Sheet) -> list[Exhibit]:
    """A model's column has its connection's name, which says nothing to others."""
    specs = dict(source.scenario.model_versions.values_list("rater", "spec"))
    lines = [
        (VOTE + rater.name, id_)
        for pk, rater in source.raters.items()
        if VOTE + rater.name in sheet.columns and (id_ := specs.get(pk, {}).get("model"))
    ]
    columns = [_("Column"), _("Model id at the provider")]
    return [prose_table("model-columns", _("Models"), columns, lines)] if lines else []


def _columns(source: Source, sheet: Sheet) -> Iterator[tuple[str, str]]:
    meanings = {
        "item_id": _("The item’s id in the import."),
        "span_id": _("The span’s id, if the task has spans."),
        "dimension": _("The dimension’s id in the codebook."),
        "candidate_id": _("The candidate, if each candidate gets its own answer."),
        "label": _("If an answer can have several labels: the label for which this row says 1 or 0."),
        "message_id": _("The id of the span’s message."),
        "speaker": _("The speaker of the span’s message."),
        "text": _("The text of the span, the candidate or the item."),
        "source": _("The person or system that wrote the candidate or the item."),
        "phase": _("The item’s phase."),
        "cluster": _("A name that the items of the same prompt or source text share."),
        "gold": _("The answer in the gold set. It is empty if the row is not settled."),
        "settled_by": _("How the row was settled: single, unanimous, majority, mean, median or ruling."),
        "meta.*": _("The item’s metadata, with a column for each key."),
        "vote.*": _("A column for each rater (%(kinds)s). It is empty for a missing vote and for a flag.")
        % {"kinds": RATER_KINDS[source.selection.raters]},
    }
    names = (f"{name.partition('.')[0]}.*" if "." in name else name for name in sheet.columns)
    return ((name, meanings[name]) for name in dict.fromkeys(names))
