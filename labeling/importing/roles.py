"""Gives the speakers of imported conversations their roles: "I" and "Dr. K" can both become "Counsellor"."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from django.utils.text import Truncator
from django.utils.translation import gettext as _

from labeling.importing.cutting import speaker_key
from labeling.names import listed
from scenarios import limits
from scenarios.errors import InvalidInput
from scenarios.files import UNSTORABLE
from scenarios.shapes import Warnings

# Stands for all speakers who have no role of their own.
OTHERS = "*"
# A program numbers the voices of each recording anew, so such a name is another person in each file.
NUMBERED_VOICE = re.compile(r"(speaker|sprecher(in)?)[ _]?\d+", re.IGNORECASE)


class Roles:
    """Maps a speaker to a role. "ID/NAME" is the speaker NAME in the conversation ID alone."""

    def __init__(self, by_name: Mapping[str, str]) -> None:
        self.by_name = {speaker_key(name): role.strip() for name, role in by_name.items() if role.strip()}
        self.roles = {speaker_key(role): role for role in self.by_name.values()}

    def own(self, name: str, item_id: str = "") -> str:
        """Returns the role that was given to this speaker by name, or an empty text."""
        in_item = self.by_name.get(speaker_key(f"{item_id}/{name}")) if item_id else ""
        return in_item or self.by_name.get(speaker_key(name), "")

    def of(self, name: str, item_id: str = "") -> str:
        role = self.own(name, item_id) or self.roles.get(speaker_key(name)) or self.by_name.get(OTHERS)
        return self.roles[speaker_key(role)] if role else name

    def count(self, speakers: Iterable["Speaker"]) -> Counter[str]:
        """Counts the messages of each role."""
        counts: Counter[str] = Counter()
        spellings: dict[str, str] = {}
        for one in speakers:
            role = self.of(one.name, one.item_id)
            counts[spellings.setdefault(speaker_key(role), role)] += one.messages
        return counts

    def apply(self, items: Any) -> dict[str, str]:
        """Renames the speakers in place, and returns the role of each one who was renamed."""
        renamed = {}
        for item_id, message in _messages_in(items) if self.by_name else ():
            if (role := self.of(message["role"], item_id)) != message["role"]:
                renamed[message["role"]], message["role"] = role, role
        return renamed


def roles_named(pairs: Iterable[str]) -> dict[str, str]:
    """Reads options of the form SPEAKER=ROLE."""
    roles = {}
    for pair in pairs:
        name, _equals, role = (part.strip() for part in pair.rpartition("="))
        if not (name and role) or len(role) > limits.NAME_CHARACTERS or UNSTORABLE.search(pair):
            cause = _("A role must have the form SPEAKER=ROLE, with a role of at most %(limit)d characters.")
            raise InvalidInput(cause % {"limit": limits.NAME_CHARACTERS}, field="role")
        roles[name] = role
    return roles


def apply_roles(items: Any, given: Mapping[str, str], earlier: Mapping[str, str], warnings: Warnings) -> None:
    """Applies the roles of an import that has no preview, and says which `earlier` ones were used."""
    found = {
        speaker_key(name)
        for item_id, message in (_messages_in(items) if given else ())
        for name in (message["role"], f"{item_id}/{message['role']}")
    }
    if unknown := [name for name in given if name != OTHERS and speaker_key(name) not in found]:
        words = _("These speakers were given a role, but are in no conversation: %(names)s.")
        warnings.add(words % {"names": listed(unknown)})
    own = Roles(given).by_name
    renamed = Roles({**earlier, **given}).apply(items)
    pairs = [
        f"{name} → {role}"
        for name, role in renamed.items()
        if speaker_key(name) not in own and role != own.get(OTHERS)
    ]
    if earlier and pairs:
        warnings.add(_("The roles of an earlier import were used: %(roles)s.") % {"roles": listed(pairs)})


@dataclass
class Speaker:
    """A speaker as the files name them."""

    name: str
    # Set if the name is another person in each conversation.
    item_id: str
    first_words: str
    messages: int = 0
    conversations: int = 0

    @property
    def key(self) -> str:
        return f"{self.item_id}/{self.name}" if self.item_id else self.name


def speakers_found(items: Any) -> list[Speaker]:
    """Returns the speakers, first those who are in the most conversations."""
    found: dict[tuple[str, str], Speaker] = {}
    last_seen: dict[tuple[str, str], str] = {}
    for item_id, message in _messages_in(items):
        name = message["role"]
        key = (speaker_key(name), item_id if NUMBERED_VOICE.fullmatch(name) else "")
        if key not in found:
            words = " ".join(str(message.get("content", ""))[:400].split())
            found[key] = Speaker(name, key[1], Truncator(words).chars(90))
        found[key].messages += 1
        found[key].conversations += last_seen.get(key) != item_id
        last_seen[key] = item_id
    return sorted(found.values(), key=lambda speaker: -speaker.conversations)


def _messages_in(items: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yields each message with its item's id. The items are not checked yet, so they can have any form."""
    for item in items if isinstance(items, list) else ():
        content = item.get("content") if isinstance(item, dict) else None
        messages = content.get("messages") if isinstance(content, dict) else content
        for message in messages if isinstance(messages, list) else ():
            if isinstance(message, dict) and isinstance(message.get("role"), str) and message["role"].strip():
                yield str(item.get("id")), message
