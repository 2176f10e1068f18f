"""Converts the turns of a published dialogue (OpenAI, Anthropic, ShareGPT and the like) to messages."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.utils.translation import gettext as _

from labeling.metadata.values import as_text
from scenarios.shapes import Warnings

# The usual keys, in order of preference.
DIALOGUE_KEYS = (
    *("messages", "conversations", "conversation", "dialog", "dialogue", "turns", "utterances", "chat"),
    *("log", "transcript", "history", "contents", "nachrichten", "gespräch", "verlauf"),
)
SPEAKER_KEYS = (
    *("role", "speaker", "from", "author", "sender", "interlocutor", "participant", "speaker_id", "agent"),
    *("sprecher", "rolle", "absender"),
)
TEXT_KEYS = (
    *("content", "text", "value", "utterance", "utterance_text", "message", "body", "parts", "refusal"),
    *("inhalt", "nachricht", "äußerung"),
)
TIME_KEYS = ("timestamp", "time", "created_at", "create_time", "zeit")
OWN_KEYS = ("message_id", "labelable", "spans")
CALL_KEYS = ("tool_calls", "function_call")
READ_KEYS = {*SPEAKER_KEYS, *TEXT_KEYS, *TIME_KEYS, *OWN_KEYS, *CALL_KEYS, "tool_call_id"}
CALL_TYPES = ("tool_use", "function_call", "function")
RESULT_TYPES = ("tool_result", "function_call_output")
# Calls and results have speakers of their own, so that they are not cut into spans with the assistant's text.
CALLER, TOOL = "tool_call", "tool"


def is_dialogue(value: Any) -> bool:
    if not (isinstance(value, list) and value and isinstance(value[0], dict)):
        return False
    keys = {key.casefold() for turn in value[:3] if isinstance(turn, dict) for key in turn}
    return not (keys.isdisjoint(SPEAKER_KEYS) or keys.isdisjoint((*TEXT_KEYS, *CALL_KEYS)))


def is_own_message(turn: Any) -> bool:
    """Says whether a turn needs no conversion."""
    return (
        isinstance(turn, dict)
        and isinstance(turn.get("role"), str | int)
        and isinstance(turn.get("content"), str)
        and not any(map(turn.get, CALL_KEYS))
    )


def as_content(value: Any, warnings: Warnings) -> Any:
    """Converts a dialogue. Any other value, and any malformed turn, is left to validation."""
    if isinstance(value, dict) and is_dialogue(value.get("messages")):
        return value | {"messages": as_content(value["messages"], warnings)}
    if not is_dialogue(value):
        return value
    return [message for turn in value for message in _messages(turn, warnings)]


def _messages(given: Any, warnings: Warnings) -> list[Any]:
    if not isinstance(given, dict) or (is_own_message(given) and "tool_call_id" not in given):
        return [given]
    turn = {key.casefold(): value for key, value in given.items()}
    if turn.get("type") in (*CALL_TYPES, *RESULT_TYPES) and "role" not in turn:
        turn = {"content": [given]}
    elif turn.keys().isdisjoint((*TEXT_KEYS, *CALL_KEYS)):
        return [given]
    for key in turn.keys() - READ_KEYS:
        warnings.add(_("The key “%(key)s” is unknown and was ignored.") % {"key": f"messages.{key}"})
    speaker = _first(turn, SPEAKER_KEYS)
    if isinstance(speaker, dict):
        speaker = _first(speaker, ("role", "name", "id"))
    parts = [*_parts(_first(turn, TEXT_KEYS), speaker, warnings)]
    calls = _first(turn, CALL_KEYS) or []
    parts += [(CALLER, _call(call)) for call in (calls if isinstance(calls, list) else [calls])]
    messages = [
        {"role": role, "content": "\n\n".join(map(itemgetter(1), run)), "timestamp": _first(turn, TIME_KEYS)}
        for role, run in groupby((part for part in parts if part[1].strip()), key=itemgetter(0))
    ]
    if messages:
        messages[0] |= {key: turn[key] for key in OWN_KEYS if key in turn}
    else:
        warnings.add(_("Messages without text were left out."))
    return messages


def _first(fields: dict[str, Any], keys: tuple[str, ...]) -> Any:
    return next((fields[key] for key in keys if fields.get(key) is not None), None)


def _parts(content: Any, speaker: Any, warnings: Warnings) -> Iterator[tuple[Any, str]]:
    """Yields the speaker and the text of each part of a turn."""
    if isinstance(content, list):
        for part in content:
            yield from _parts(part, speaker, warnings)
    elif not isinstance(content, dict):
        yield speaker, as_text(content)
    elif (kind := content.get("type")) in CALL_TYPES:
        yield CALLER, _call(content)
    elif kind in RESULT_TYPES:
        yield from _parts(_first(content, ("content", "output")), TOOL, warnings)
    elif (text := _first(content, TEXT_KEYS)) is not None and not content.get("thought"):
        yield from _parts(text, speaker, warnings)
    elif kind is None and speaker == TOOL:
        yield speaker, as_text(content)
    else:
        name = str(kind or next(iter(content), "?"))[:40]
        words = _(
            "Parts of the type “%(type)s” cannot be shown. The messages have “[%(type)s]” in their place."
        )
        warnings.add(words % {"type": name})
        yield speaker, f"[{name}]"


def _call(call: Any) -> str:
    function = call.get("function", call) if isinstance(call, dict) else None
    if not (isinstance(function, dict) and "name" in function):
        return as_text(call)
    return f"{function['name']}({as_text(_first(function, ('arguments', 'input')))})"
