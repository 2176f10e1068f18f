"""Collects the faults in a table's cells, so that the user can correct them together."""

from collections.abc import Sequence

from django.utils.translation import gettext as _

from labeling.importing.readers.table import Record
from scenarios import limits
from scenarios.errors import Fault, InvalidInput


class CellFaults:
    def __init__(self, columns: Sequence[str]) -> None:
        self.columns = columns
        self._found: list[tuple[int, str]] = []

    def add(self, row: Record, place: int, cause: str) -> None:
        where = {"row": row[0], "column": self.columns[place], "cause": cause}
        self._found.append((row[0], _("Row %(row)d, column %(column)s: %(cause)s") % where))
        if len(self._found) > limits.FAULTS_COUNTED:
            self.raise_if_any()

    def raise_if_any(self) -> None:
        if self._found:
            raise InvalidInput.of([Fault("file", cause) for _row, cause in sorted(self._found)])
