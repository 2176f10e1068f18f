"""Opens a study's file with the first reader that knows its shape."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import PurePath

from django.utils.translation import gettext as _

from labeling.importing.readers.formats import read_content
from labeling.importing.readers.json_rows import table_of_objects
from labeling.importing.readers.studies import doccano, label_studio, mechanical_turk, own_units, sheets
from labeling.importing.readers.studies.export import Export
from labeling.importing.readers.table import Hints, Table
from labeling.importing.readers.uploads import Upload, faults_prefixed_with, files_in
from scenarios.errors import InvalidInput
from scenarios.shapes import Warnings

# A table that none of these knows is doccano's, or else a sheet.
TABLE_READERS: Sequence[Callable[[Table], Export | None]] = (
    mechanical_turk.read_batch,
    label_studio.read_rows,
    own_units.read_units,
)


def open_export(name: str, data: bytes, hints: Hints, warnings: Warnings) -> Export:
    if len(files := dict(files_in([Upload.of(PurePath(name).name, data)], warnings))) > 1:
        return _of_several_users(files, hints, warnings)
    [(name, data)] = files.items()
    content = read_content(data, hints, warnings)
    if isinstance(content, Table) and not hints.header_row and sheets.has_no_header(content):
        content = read_content(data, replace(hints, has_header=False), warnings)
        warnings.add(
            _("The first row was read as answers. If it has the raters’ names, choose it as the header row.")
        )
    if not isinstance(content, Table):
        objects = content if isinstance(content, list) else [content]
        if export := label_studio.read_tasks(objects):
            return export
        content = table_of_objects(objects, hints)
    if export := next(filter(None, (read(content) for read in TABLE_READERS)), None):
        if content.header_row:  # The preview offers these choices for the file, not for the converted rows.
            export.table = replace(
                export.table, is_keyed=False, separator=content.separator, header_row=content.header_row
            )
        return export
    if doccano.is_export(content):
        return doccano.read_files({name: content})
    content = sheets.with_a_row_for_each_item(content, hints, warnings)
    return Export(sheets.without_summary_rows(content, warnings))


def _of_several_users(files: dict[str, bytes], hints: Hints, warnings: Warnings) -> Export:
    tables = {}
    for name, data in files.items():
        # A user who has confirmed nothing gets an empty file.
        if data.strip() in (b"", b"[]"):
            continue
        with faults_prefixed_with(name):
            content = read_content(data, hints, warnings)
            tables[name] = content if isinstance(content, Table) else table_of_objects(content, hints)
            if not doccano.has_labels(tables[name]):
                raise InvalidInput(
                    _(
                        "A ZIP must have a file for each rater, with the columns text and label, as "
                        "doccano’s has."
                    )
                )
    if not tables:
        raise InvalidInput(_("The file is empty."), field="file")
    return doccano.read_files(tables)
