"""The form and the choices with which a user says how a draft's files are read."""

import re
from typing import Any

from django import forms
from django.utils.datastructures import MultiValueDict
from django.utils.translation import gettext_lazy as _

from labeling.importing.cutting import CUTS, SPEAKERS_LISTED, Cutting
from labeling.importing.drafts.preview import Look
from labeling.importing.earlier_cutting import EarlierCutting
from labeling.importing.readers.item_columns import Field
from labeling.importing.readers.uploads import SUFFIXES
from scenarios.fields import PlainForm

ENDINGS = ",".join([*SUFFIXES, ".zip"])
SPEAKERS_OFFERED = 100
USUALLY_LABELED = re.compile("therap|counsel|berat|coach|assistant|agent", re.IGNORECASE)
WAYS_TO_READ = [
    ("", _("Detect automatically")),
    ("transcript", _("A transcript with speakers")),
    ("lines", _("One text on each line")),
    ("table", _("A table")),
]
PARTS = [
    (Field.TEXT, _("Text")),
    (Field.ID, _("Id of the item")),
    (Field.ROLE, _("Speaker")),
    (Field.MESSAGE_ID, _("Id of the message")),
    (Field.TIMESTAMP, _("Time of the message")),
    (Field.TITLE, _("Title, shown to raters")),
    (Field.REFERENCE, _("Reference, shown to raters")),
    (Field.CANDIDATE, _("Candidate to rank or compare")),
    (Field.CANDIDATE_ID, _("Id of the candidate")),
    (Field.GROUP, _("Group of the candidate")),
    (Field.SOURCE, _("Source (hidden)")),
    (Field.GROUND_TRUTH, _("Ground truth (hidden)")),
    (Field.EXPLANATION, _("Explanation")),
    (Field.CHECK, _("Check: yes or no")),
    (Field.CLUSTER, _("Cluster: same prompt or source text (hidden)")),
    (Field.METADATA, _("Metadata (hidden)")),
    (Field.IGNORE, _("Do not import")),
]


class CuttingForm(PlainForm):
    speakers = forms.MultipleChoiceField(
        label=_("Whose messages are to be labeled?"),
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": _("Choose at least one speaker.")},
    )
    cut = forms.ChoiceField(
        label=_("What gets a label?"),
        choices=list(CUTS.items()),
        widget=forms.RadioSelect,
        initial="sentence",
    )
    use_required_attribute = False

    def __init__(self, typed: Any, look: Look, earlier: EarlierCutting | None = None) -> None:
        """Until the user chooses, the form proposes the `earlier` choices, or else the usual ones."""
        speakers = look.speakers.most_common(SPEAKERS_OFFERED)
        names, earlier = [name for name, _count in speakers], earlier or EarlierCutting({}, {}, [])
        usual = [name for name in names if USUALLY_LABELED.search(name) or len(names) == 1]
        proposed = (
            earlier.labeled_among(names) or [name for name in names if name in look.answered_roles] or usual
        )
        if not (typed and "cut" in typed):
            typed = {
                "speakers": proposed,
                "cut": "message" if look.answered_roles else [*earlier.cuts, "sentence"][0],
            }
        elif isinstance(typed, MultiValueDict):
            chosen, offered = typed.getlist("speakers"), typed.getlist("offered") or names
            # A speaker who has been given a role is gone, and the role is new to the user.
            new = [name for name in proposed if name not in offered]
            typed = {
                "speakers": [name for name in names if name in chosen or name in new],
                "cut": typed["cut"],
            }
        super().__init__(typed)
        if earlier.labeled:
            labeled = ", ".join(list(earlier.labeled.values())[:SPEAKERS_LISTED])
            self.fields["speakers"].help_text = _("In the stored items: %(choice)s") % {"choice": labeled}
        if earlier.cuts:
            cut = CUTS[earlier.cuts[0]]
            self.fields["cut"].help_text = _("In the stored items: %(choice)s") % {"choice": cut}
        self.fields["speakers"].choices = [(name, f"{name} ({count})") for name, count in speakers]  # type: ignore[attr-defined]

    def cutting(self) -> Cutting | None:
        return Cutting(self.cleaned_data["speakers"], self.cleaned_data["cut"]) if self.is_valid() else None
