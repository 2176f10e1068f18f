"""The wording in a config that tells raters how to decide, in all its languages."""

from collections.abc import Iterator
from typing import NamedTuple

from pydantic import BaseModel

from scenarios.shapes import in_language
from scenarios.tasktypes.labels import Entry

Words = str | dict[str, str]


class Guidance(NamedTuple):
    # Outlasts a renaming.
    key: str
    name: Words
    description: Words = ""


def guidance_in(holder: BaseModel, within: Guidance | None = None) -> Iterator[Guidance]:
    """Of the entries in its lists, and of those in theirs."""
    for field, value in holder:
        for one in value if isinstance(value, list) else ():
            if isinstance(one, Entry):
                own = Guidance(f"{field}/{one.id}", one.label or one.id, one.description or "")
                yield (own := part_of(within, own) if within else own)
                yield from guidance_in(one, own)


def part_of(whole: Guidance, part: Guidance) -> Guidance:
    """Named as in "Fluency: 5"."""
    languages = {one for name in (whole.name, part.name) if isinstance(name, dict) for one in name}
    names = {
        language: f"{in_language(whole.name, language)}: {in_language(part.name, language)}"
        for language in sorted({"en", *languages})
    }
    return Guidance(f"{whole.key}/{part.key}", names if languages else names["en"], part.description)
