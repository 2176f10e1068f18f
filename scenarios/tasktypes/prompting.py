"""The schema of `config.copilot`: the prompt for a scenario's models, and the co-pilot's settings."""

import secrets
from typing import Annotated, Any

from django.utils.translation import gettext as _
from pydantic import AfterValidator, Field, model_validator

from scenarios import limits
from scenarios.shapes import Name, Number, Shape, WholeNumber

PromptText = Annotated[
    Annotated[str, Field(max_length=limits.PROMPT_CHARACTERS)] | None,
    AfterValidator(lambda text: (text or "").replace("\r\n", "\n").strip() or None),
]
# The name of the prompt that `config.copilot` holds.
DEFAULT_PROMPT = "default"
# These keys determine the control group, so they are kept when a change to the config omits them.
DRAW = ("hidden_control_ratio", "hidden_control_salt")


class Prompting(Shape):
    place = "config.copilot"

    prompt: PromptText = None
    codebook: PromptText = None


class Copilot(Prompting):
    enabled: bool = True
    model: Name | None = None
    top_k: Annotated[WholeNumber, Field(ge=1, le=2)] = 1
    hidden_control_ratio: Annotated[Number, Field(ge=0, le=0.5)] = 0.0
    hidden_control_salt: Name = Field(default_factory=lambda: secrets.token_hex(16))

    @model_validator(mode="before")
    @classmethod
    def _with_defaults(cls, data: Any) -> Any:
        """Drops empty values. With no model, the co-pilot defaults to off and only the prompt is used."""
        if not isinstance(data, dict):
            return data
        given = {key: value for key, value in data.items() if value not in (None, "")}
        return {"enabled": "model" in given} | given

    @model_validator(mode="after")
    def _has_a_model(self) -> "Copilot":
        if self.enabled and not self.model:
            raise ValueError(_("needs a model: give the name of a model connection"))
        return self


def changed_config(stored: dict[str, Any], given: dict[str, Any], *, keep_keys: bool) -> dict[str, Any]:
    """Returns the config after a change. With `keep_keys`, keys that `given` omits keep their values."""
    config = stored | given if keep_keys else dict(given)
    before, asked = stored.get("copilot") or {}, config.get("copilot")
    kept = before if keep_keys and asked else {key: before[key] for key in DRAW if key in before}
    if kept and isinstance(asked, dict | None):
        asked = {
            key: value for key, value in (asked or {}).items() if key not in DRAW or value not in (None, "")
        }
        config["copilot"] = kept | asked
    return config


def with_new_salt(config: dict[str, Any]) -> dict[str, Any]:
    copilot = {key: value for key, value in config.get("copilot", {}).items() if key != "hidden_control_salt"}
    return config | {"copilot": copilot or None}
