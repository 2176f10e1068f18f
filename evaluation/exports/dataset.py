"""The dataset: a ZIP with the units as Parquet, split by phase, the codebook and a dataset card."""

import ctypes
import gc
import json
import platform
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import count
from tempfile import TemporaryFile
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from django.utils import timezone
from django.utils.text import slugify

from evaluation.exports.card import CANDIDATES, CODEBOOK, MESSAGES, Split, card_for, has_messages
from evaluation.exports.contents import sources_of, texts_of
from evaluation.exports.formats import as_parquet
from evaluation.exports.sheets import Sheet, to_json
from evaluation.exports.source import Source, places_in
from evaluation.exports.tables import TABLES
from evaluation.exports.workbook import BYTES_PER_PIECE
from labeling.models import Item, Message
from labeling.voting.candidates import candidates_by_item

SPLIT_CHARACTERS = 60


def write_dataset(source: Source, sheet: Sheet) -> Iterator[bytes]:
    splits = _splits_of(source)
    picks = [one for one in source.task.dimensions() if one.picks_candidate]
    with TemporaryFile() as file:
        with ZipFile(file, "w") as archive:
            _add(archive, "README.md", [card_for(source, sheet, splits, has_candidates=bool(picks)).encode()])
            _release_memory()
            _add(archive, CODEBOOK, [_codebook(source).encode()])
            if picks:
                _add(archive, CANDIDATES, _candidate_lines(source, [one.id for one in picks[0].categories]))
            if has_messages(source.task, sheet.columns):
                _add(archive, MESSAGES, _message_lines(source, with_speakers="speaker" in sheet.columns))
            for split in splits:
                pieces = partial(TABLES["units"].pieces, split.source, sheet.columns)
                _add(archive, split.path, as_parquet(sheet._replace(pieces=pieces)))
        file.seek(0)
        yield from iter(partial(file.read, BYTES_PER_PIECE), b"")


def _release_memory() -> None:
    """Frees the arrays of the card's report, which would otherwise stay in memory beside the rows."""
    # They are in reference cycles, and glibc returns freed memory to the system only when it is asked to.
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def _add(archive: ZipFile, path: str, chunks: Iterable[bytes]) -> None:
    entry = ZipInfo(path, timezone.localtime().timetuple()[:6])
    entry.compress_type, entry.external_attr = ZIP_DEFLATED, 0o644 << 16
    with archive.open(entry, "w", force_zip64=True) as member:
        member.writelines(chunks)


def _splits_of(source: Source) -> list[Split]:
    """Leaves out the phases without items, because the `datasets` library refuses an empty split."""
    phases = [one for one in source.scenario.phases.all() if one == source.phase or not one.is_training]
    named = zip(split_names([phase.name for phase in phases]), phases, strict=True)
    splits = [
        Split(name, source.of_phase(phase))
        for name, phase in named
        if source.items.filter(phase=phase).exists()
    ]
    return splits or [Split("train", source)]


def split_names(phases: Iterable[str]) -> list[str]:
    """Returns distinct names that suit the `datasets` library and every file system."""
    # The library reserves this name for all splits together.
    taken = ["all"]
    for number, phase in enumerate(phases, start=1):
        plain = slugify(phase.replace("ß", "ss")).replace("-", "_")[:SPLIT_CHARACTERS] or f"phase_{number}"
        names = (plain if suffix == 1 else f"{plain}_{suffix}" for suffix in count(1))
        taken.append(next(name for name in names if name not in taken))
    return taken[1:]


def _codebook(source: Source) -> str:
    scenario = source.scenario
    dimensions = [
        {
            "id": dimension.id,
            "name": dimension.name,
            "description": dimension.description,
            "level": dimension.level,
            "values": [
                {"id": one.id, "name": one.name, "description": one.description, "flag": one.is_flag}
                for one in dimension.categories
            ],
        }
        for dimension in source.task.dimensions()
    ]
    codebook = {"type": scenario.type, "instructions": scenario.instructions, "dimensions": dimensions}
    codebook |= _tree_and_merges(source)
    return (
        json.dumps(codebook | {"config": source.task.config_for_raters()}, ensure_ascii=False, indent=2)
        + "\n"
    )


def _tree_and_merges(source: Source) -> dict[str, Any]:
    """Leaves out the keys that a plain list of labels has no use for."""
    if (codebook := source.task.codebook) is None:
        return {}
    groups = [
        {
            "id": group.id,
            "name": group.name,
            "description": group.explanation,
            "parent": group.parent,
            "labels": [label.id for label in codebook.labels.values() if label.group == group.id],
        }
        for group in codebook.groups.values()
    ]
    merges = codebook.merges if source.selection.merges == "apply" else {}
    found = {"groups": groups, "merges": merges, "depth": groups and source.selection.depth}
    return {key: value for key, value in found.items() if value}


def _batches_of(source: Source) -> Iterator[list[Item]]:
    # A source of its own, so that these batches do not count as progress.
    return Source(source.scenario, source.selection, pseudonyms=source.pseudonyms).batches()


def _message_lines(source: Source, *, with_speakers: bool) -> Iterator[bytes]:
    """Yields every message in reading order, also those in which nothing gets a label."""
    for items in _batches_of(source):
        spans, messages = defaultdict(list), defaultdict(list)
        for _unit, item, span in places_in(items):
            if span:
                place = {"span_id": span.id, "start": span.start, "end": span.end}
                spans[item.pk, span.message.number].append(place)
        stored = Message.objects.filter(item__in=[item.pk for item in items])
        for message in stored.values_list("item", "index", "external_id", "role", "content"):
            messages[message[0]].append(message[1:])
        for item in items:
            for number, (index, id_, role, text) in enumerate(messages[item.pk], start=1):
                row = {"item_id": item.external_id, "number": number, "message_id": id_}
                row |= {"speaker": role} if with_speakers else {}
                yield f"{to_json(row | {'text': text, 'spans': spans[item.pk, index]})}\n".encode()


def _candidate_lines(source: Source, answers: list[str]) -> Iterator[bytes]:
    """Yields the candidates of a comparison, whose texts are in no row of the units."""
    for items in _batches_of(source):
        texts, sources = texts_of(items), sources_of(source.task, items)
        candidates = candidates_by_item(source.task, item__in=items)
        for item in items:
            for answer, candidate in zip(answers, candidates[item.pk], strict=False):
                key = item.pk, candidate.id
                row = {"item_id": item.external_id, "candidate_id": candidate.id, "answer": answer}
                yield f"{to_json(row | {'source': sources.get(key), 'text': texts.get(key)})}\n".encode()
