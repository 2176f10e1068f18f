"""What every reader is given."""

from dataclasses import dataclass
from typing import Literal

from django.utils.functional import cached_property

from labeling.importing.readers.table import Hints
from scenarios.files import decode
from scenarios.shapes import Warnings

ReadAs = Literal["transcript", "lines", "table"]


@dataclass
class Source:
    data: bytes
    hints: Hints
    warnings: Warnings
    name: str = ""
    # What the user says that a text file is. Detected if not given.
    read_as: str = ""

    @cached_property
    def text(self) -> str:
        return decode(self.data, self.warnings)
