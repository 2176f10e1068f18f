"""The systems that a new study compares, and the items that their outputs will give."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django import forms
from django.utils.translation import gettext, gettext_lazy

from copilot.forms import model_choices
from copilot.generation.items import with_answers
from copilot.generation.systems import sources_of
from copilot.models import Case
from labeling.importing.generation_cases import case_document
from labeling.importing.item_shapes import ItemShape
from labeling.pair_form import Outputs
from scenarios.access import User
from scenarios.errors import Refusal
from scenarios.fields import PlainForm
from scenarios.generation_shapes import GenerationSettings
from scenarios.shapes import parse
from scenarios.tasktypes import TASK_TYPES, TaskType

# Cases are read as for a type that needs nothing but their content.
CASE_TYPE = next(one for one in TASK_TYPES.values() if one.rates_outputs)
FIRST_PROMPT = {"name": "plain", "text": "{text}"}
FEWEST_TO_COMPARE = 2


class ModelsForm(PlainForm):
    """The models are optional here, because the generation page asks for the models too."""

    def __init__(self, typed: Any, user: User, in_file: Any) -> None:
        given = in_file if isinstance(in_file, dict) else {}
        self.in_file = {key: one for key, one in given.items() if key in GenerationSettings.model_fields}
        choices = model_choices(user=user)
        # An empty choice sends nothing, so the page says that it had the field.
        has_chosen = typed is not None and "asks_for_models" in typed
        wanted = typed.getlist("generating_models") if has_chosen else given.get("models")
        self.models = [name for name, _label in choices if isinstance(wanted, list) and name in wanted]
        super().__init__(initial={"generating_models": self.models})
        self.fields["generating_models"] = forms.MultipleChoiceField(
            label=gettext_lazy("Models that answer the cases"),
            choices=choices,
            required=False,
            widget=forms.CheckboxSelectMultiple,
        )

    def settings(self) -> dict[str, Any]:
        """Returns `generate` for the document, without the cases."""
        return {"prompts": [FIRST_PROMPT]} | self.in_file | {"models": self.models}

    def sources(self) -> list[str]:
        try:
            return list(sources_of(parse(GenerationSettings, self.settings())))
        except Refusal:
            # The summary names what is wrong with the file.
            return self.models


@dataclass(frozen=True)
class Systems:
    names: list[str]
    outputs: Outputs
    # Whether the items are counted for more systems than have been chosen.
    are_assumed: bool = False

    @classmethod
    def to_generate(cls, names: list[str], cases: int, task_type: type[TaskType]) -> "Systems":
        are_enough = len(names) > task_type.has_candidates
        counted = names if are_enough else [*map(str, range(FEWEST_TO_COMPARE))]
        return cls(names, Outputs.of_all(counted, cases), are_assumed=not are_enough)

    @property
    def cases(self) -> int:
        return self.outputs.sizes.total()


def with_placeholders(case: ItemShape, systems: Systems) -> ItemShape:
    """Returns the case as it will be with its answers, for the preview."""
    texts: Mapping[str, str] = dict.fromkeys(
        systems.outputs.systems, gettext("A model’s answer will appear here.")
    )
    return with_answers(Case(external_id=case.id, document=case_document(case, set())), texts)
