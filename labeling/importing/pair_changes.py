"""Says what a change of `config.pairs` means for a scenario that has items."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from labeling.models import Candidate
from labeling.names import listed
from labeling.voting.candidates import source_name
from scenarios.models import Scenario


def warnings_on_pairs(before: Scenario, after: Scenario) -> Iterator[str]:
    pairing = after.task.pairing
    if pairing is None or pairing == before.task.pairing or not before.items.exists():
        return
    yield _(
        "The stored items and their votes stay as they are. The new choice of pairs applies to the next "
        "import. Import the same file again to add the pairs that its cases now lack."
    )
    if pairing.mode == "baseline":
        sources = Candidate.objects.filter(item__scenario=before).order_by().values_list("source", flat=True)
        names = {name for one in sources.distinct() if (name := source_name(one))}
        if names and pairing.baseline not in names:
            words = _("No stored item has an output of “%(baseline)s”. The systems are: %(systems)s.")
            yield words % {"baseline": pairing.baseline, "systems": listed(sorted(names))}
