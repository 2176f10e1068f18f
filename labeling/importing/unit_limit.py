from django.utils.translation import gettext as _

from scenarios import limits
from scenarios.errors import TooLarge


def check_unit_count(units: int) -> None:
    if units > limits.UNITS_PER_SCENARIO:
        raise TooLarge(
            _("A scenario holds at most %(limit)s units. Divide the study into several scenarios.")
            % {"limit": f"{limits.UNITS_PER_SCENARIO:,}"},
            field="items",
        )
