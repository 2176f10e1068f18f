"""What goes to a provider, and what comes back."""

from dataclasses import dataclass
from typing import Any

from copilot.provider.faults import Cause


@dataclass(frozen=True)
class Request:
    system: str
    user: str
    schema: dict[str, Any]

    def messages(self) -> Any:
        return [{"role": "system", "content": self.system}, {"role": "user", "content": self.user}]


@dataclass(frozen=True)
class Reply:
    text: str
    # What the provider itself says is wrong with it.
    flaw: Cause | None
    model: str
    prompt_tokens: int | None
    reply_tokens: int | None
    time_ms: int
