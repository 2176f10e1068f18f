"""The schema of a named prompt, in the API and in the scenario document."""

from typing import Annotated

from django.utils.translation import gettext as _
from pydantic import AfterValidator, Field, StrictBool

from scenarios import limits
from scenarios.shapes import Name, Number, Shape, WholeNumber
from scenarios.tasktypes.prompting import PromptText

HIGHEST_TEMPERATURE = 2


def checked_name(name: str) -> str:
    """A name is a part of an address, and follows the slash in a rater's name."""
    name = " ".join(name.split())
    if len(name) > limits.PROMPT_NAME_CHARACTERS:
        raise ValueError(
            _("is longer than %(max_length)s characters") % {"max_length": limits.PROMPT_NAME_CHARACTERS}
        )
    if "/" in name or not name.strip(".") or any(character < " " for character in name):
        raise ValueError(_("must not contain a slash or a control character, or consist only of dots"))
    return name


PromptName = Annotated[Name, AfterValidator(checked_name)]


class PromptChanges(Shape):
    """Keys that are left out keep their values."""

    name: PromptName | None = None
    prompt: PromptText = None
    codebook: PromptText = None
    examples: Annotated[WholeNumber, Field(ge=0, le=limits.EXAMPLES_PER_PROMPT)] | None = None
    temperature: Annotated[Number, Field(ge=0, le=HIGHEST_TEMPERATURE)] | None = None
    chosen: StrictBool | None = None
    # The model that is chosen together with the prompt.
    chosen_model: Name | None = None


class PromptShape(PromptChanges):
    """Without `prompt`, the text is the task type's own."""

    name: PromptName
