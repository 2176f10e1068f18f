"""Reads the lines of a typed transcript, in which a turn starts with its speaker: "Speaker: text"."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise

from django.utils.translation import gettext as _

from labeling.importing.readers.transcripts import names
from labeling.importing.readers.transcripts.turns import (
    ENDS_A_SENTENCE,
    TIME,
    Transcript,
    Turn,
    clock_time,
    of_cues,
)
from labeling.names import listed
from scenarios.shapes import Warnings

WITH_SECONDS = r"\d{1,3}:\d{1,2}:\d{1,2}(?:[.,-]\d{1,3})?"
# f4 writes #00:01:23-4#, and MAXQDA [0:01:23.4]. Inside a text, "(10:30)" is something that was said.
STAMP = re.compile(rf" ?(?:#({TIME})#|\[({TIME})\]|\(({WITH_SECONDS})\))")
LEADING_TIME = re.compile(rf"[#\[(]?({TIME})(?: ?(?:-->|-|–) ?{TIME})?[#\])]?(?:\s++(?:[-–]\s++)?|$)")
CUE_TIMES = re.compile(rf"{TIME} --> {TIME}")
LINE_NUMBER = re.compile(r"\s*+(\d{1,6})[.)]?(?:\s++|$)")
NAME = rf"\*{{0,2}}\[?(?P<name>[^\W\d_](?:[^:：\t\[\]*#]|[:*](?=in\b)){{0,{names.NAME_CHARACTERS}}}?)\]?"
OWN_TIME = rf"[#\[(]?(?P<time>{TIME})[#\])]?"
WITH_COLON = re.compile(rf"{NAME}(?:\s{{1,9}}{OWN_TIME})?\*{{0,2}} ?[:：](?!//|(?<=\d:)\d|in\b)\*{{0,2}}")
# Teams and other programs write the name and the time on a line above the text.
AS_HEADING = re.compile(rf"{NAME}\s{{1,9}}{OWN_TIME}")
NOTICE_OF_TEAMS = re.compile(
    r"[^:]{0,80}(: )?"
    r"((started|stopped) transcription|hat die Transkription (gestartet|beendet|angehalten))\.?"
)
HEADER_LINES = 40
WORDS_IN_A_HEADER_FIELD = 8


@dataclass(frozen=True, slots=True)
class Line:
    whole: str
    # What may be a speaker's name, and the text after it.
    label: str = ""
    rest: str = ""
    time: str = ""
    is_heading: bool = False

    @property
    def key(self) -> str:
        return self.label.casefold()


def read_typed(
    texts: Sequence[str], warnings: Warnings, *, marked: Collection[str] = (), is_certain: bool = False
) -> Transcript | None:
    """Returns None if the lines are no transcript.

    `marked` are names that the layout shows to be speakers. With `is_certain`, one turn is enough.
    """
    # This spares a long list of texts the search for turns.
    first_lines = islice(filter(str.strip, texts), HEADER_LINES + 1)
    if not (is_certain or marked or re.search("[:：]", "".join(first_lines))):
        return None
    lines = list(_parsed(_without_numbers(texts)))
    speakers = _Speakers(lines, marked)
    first = speakers.first_turn()
    starts = {place for place in range(first, len(lines)) if speakers.starts_a_turn(place)}
    if not starts or not (is_certain or speakers.are_a_conversation(starts)):
        return None
    turns = list(_turns(lines, starts))
    if all(lines[place].is_heading for place in starts):
        turns = of_cues(turns, warnings).turns
    if header := _header(lines[: min(starts)]):
        warnings.add(_("The lines above the first turn were kept as metadata, which raters do not see."))
    others = (line for place, line in enumerate(lines) if place > first and place not in starts)
    if doubtful := [line.label for line in others if line.key in speakers.possible and not line.is_heading]:
        words = _("These words stand before a colon, but were read as text and not as speakers: %(names)s.")
        warnings.add(words % {"names": listed(doubtful)})
    return Transcript(turns, header) if turns else None


def _without_numbers(texts: Sequence[str]) -> list[str]:
    """Removes the numbers of numbered lines or turns. A number that is out of sequence is text."""
    numbered = [(place, match) for place, text in enumerate(texts) if (match := LINE_NUMBER.match(text))]
    ends = {
        place: match.end()
        for pair in pairwise(numbered)
        if int(pair[0][1][1]) + 1 == int(pair[1][1][1])
        for place, match in pair
    }
    # In a list inside a turn, the numbers are followed by no speaker.
    if sum(bool(_line(texts[place][end:].strip()).label) for place, end in ends.items()) < 2:
        ends = {}
    return [text[ends.get(place, 0) :].strip() for place, text in enumerate(texts)]


def _parsed(texts: Sequence[str]) -> Iterator[Line]:
    above = ""
    for text in texts:
        if CUE_TIMES.fullmatch(above) and names.looks_like_a_name(text) and ":" not in text:
            yield Line(text, text, is_heading=True)
        elif not NOTICE_OF_TEAMS.fullmatch(text):
            yield _line(text)
        above = text


def _line(text: str) -> Line:
    leading = LEADING_TIME.match(text)
    after, time = (text[leading.end() :], leading[1]) if leading else (text, "")
    if leading and not after:
        return Line("", time=time)
    if match := AS_HEADING.fullmatch(after):
        return Line(text, " ".join(match["name"].split()), "", match["time"], is_heading=True)
    if match := WITH_COLON.match(after):
        return Line(
            text, " ".join(match["name"].split()), after[match.end() :].strip(), time or match["time"] or ""
        )
    if leading and names.looks_like_a_name(after) and not ENDS_A_SENTENCE.search(after):
        return Line(text, after, "", time, is_heading=True)
    return Line(text)


class _Speakers:
    """Decides which labels are speakers, from how they look and how often they start a line."""

    def __init__(self, lines: Sequence[Line], marked: Collection[str]) -> None:
        self.lines, self.counts = lines, Counter(line.key for line in lines if line.label)
        labels = {line.label for line in lines if line.label}
        labels = {label for label in labels if not names.is_never_a_speaker(label)}
        self.evident = {label.casefold() for label in labels if label in marked or names.is_evident(label)}
        self.possible = {label.casefold() for label in labels if names.looks_like_a_name(label)}
        # Other labels, such as "anna_92", count if they start many lines. "She said" does not.
        often = max(2, self.counts.total() // 10)
        self.possible |= {
            label.casefold()
            for label in labels
            if self.counts[label.casefold()] >= often and (" " not in label or names.ROLE.search(label))
        }
        self.recurring = {key for key in self.possible | self.evident if self.counts[key] > 1}
        self.has_headings = any(line.is_heading and line.key in self.recurring for line in lines)

    def first_turn(self) -> int:
        """Returns the place of the first line with a label that is not part of the header."""
        has_fields = any(names.HEADER_FIELD.fullmatch(line.label) for line in self.lines[:HEADER_LINES])
        introduced = set()
        for place, line in enumerate(self.lines):
            if line.key not in self.possible and line.key not in self.evident:
                continue
            text = STAMP.sub("", line.rest)
            is_said = (
                line.time or text != line.rest or ENDS_A_SENTENCE.search(re.sub(r"\b[A-Z]\.$", "", text))
            )
            if is_said or len(text.split()) > WORDS_IN_A_HEADER_FIELD or line.key in introduced:
                return place
            # As in "Interviewer: Dr. K", next to "Date: 3 March".
            says_who = has_fields and names.ROLE.fullmatch(line.label) and names.looks_like_a_name(text)
            is_other_field = self.recurring and line.key not in self.recurring and text
            if not (says_who or (is_other_field and not names.CODE.fullmatch(line.label))):
                return place
            introduced.add(line.key)
        return len(self.lines)

    def starts_a_turn(self, place: int) -> bool:
        line = self.lines[place]
        if line.key in self.evident or line.key in self.recurring:
            return True
        if line.key not in self.possible:
            return False
        if line.is_heading:
            return self.has_headings or not self.recurring
        if line.time or not self.recurring:
            return True
        # A name that starts only one line may be a word of a sentence that began on the line above.
        above = STAMP.sub("", self.lines[place - 1].whole) if place else ""
        return not line.rest[:1].islower() and (not above or not (above[-1].isalnum() or above[-1] in ",:"))

    def are_a_conversation(self, starts: Collection[int]) -> bool:
        """Tells a transcript from a list of texts, of which some start with a word and a colon."""
        keys = [self.lines[place].key for place in starts]
        filled = [place for place, line in enumerate(self.lines) if line.whole]
        above = filled.index(min(starts))
        if len(starts) < 2 or above > HEADER_LINES:
            return False
        if len(self.evident & set(keys)) > 1 or len(self.recurring & set(keys)) > 1:
            return 50 * len(starts) >= len(filled) and 2 * len(set(keys)) <= len(keys) + 4
        return 2 * len(starts) > len(filled) - above >= above and len(set(keys)) <= 3


def _turns(lines: Sequence[Line], starts: Collection[int]) -> Iterator[Turn]:
    for start, end in pairwise([*sorted(starts), len(lines)]):
        first = lines[start]
        if start and not first.time and not lines[start - 1].whole:
            first = replace(first, time=lines[start - 1].time)
        text = "\n".join([first.rest, *(line.whole for line in lines[start + 1 : end])])
        stamps = ("".join(groups) for groups in STAMP.findall(text))
        below = (line.time for line in lines[start + 1 : end] if not line.whole)
        time = first.time or next(stamps, "") or next(filter(None, below), "")
        text = "\n".join(line.strip() for line in STAMP.sub("", text).split("\n"))
        if text := re.sub(r"\n{3,}", "\n\n", text).strip():
            yield Turn(first.label, text, time and clock_time(time))


def _header(lines: Sequence[Line]) -> dict[str, str]:
    fields: dict[str, list[str]] = {}
    for line in lines:
        name, value = (line.label, line.rest) if line.rest and not line.time else ("header", line.whole)
        if value:
            fields.setdefault(name, []).append(value)
    return {name: "\n".join(values) for name, values in fields.items()}
