"""Which column of a table the models get, if the table has cases that they are to answer."""

from dataclasses import replace

from labeling.importing.drafts.preview import Look, choices_of, look_at
from labeling.importing.drafts.storage import typed_in
from labeling.importing.readers.item_fields import Field
from labeling.importing.readers.item_files import Choices
from labeling.models import Draft

# A case has no place for the other fields. As metadata, they can still go into a prompt.
KEPT = (Field.ID, Field.ROLE, Field.MESSAGE_ID, Field.TIMESTAMP, Field.TITLE, Field.CLUSTER, Field.IGNORE)


def case_column(draft: Draft, data: Look) -> str | None:
    """Returns the column that the models get, such as the article where raters would get its summary."""
    chosen = (typed_in(draft, "type") or {}).get("case_column")
    if chosen in data.columns or not data.columns:
        return chosen if data.columns else None
    unasked = replace(choices_of(draft), columns=[])
    own, proposed = _text_in(data), _text_in(look_at(draft, choices=unasked))
    if own and own != proposed:
        return own
    return (
        _text_in(look_at(draft, choices=replace(unasked, of_cases=True))) or own or next(iter(data.columns))
    )


def _text_in(look: Look) -> str | None:
    return next((one.name for one in look.column_list() if one.field == Field.TEXT), None)


def case_choices(draft: Draft, data: Look, column: str) -> Choices:
    kept = (*KEPT, Field.TEXT, Field.REFERENCE) if data.columns[column].field == Field.TEXT else KEPT
    fields = {one.name: one.field if one.field in kept else Field.METADATA for one in data.column_list()}
    columns = [(field, name) for name, field in (fields | {column: Field.TEXT}).items()]
    return replace(choices_of(draft), columns=columns, of_cases=True)
