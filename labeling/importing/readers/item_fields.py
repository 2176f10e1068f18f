"""The fields of an item to which columns are mapped, and the column names that stand for each."""

from collections.abc import Sequence
from enum import StrEnum

from django.utils.translation import gettext as _

from scenarios.errors import InvalidInput


class Field(StrEnum):
    ID = "id"
    TEXT = "text"
    TITLE = "title"
    REFERENCE = "reference"
    ROLE = "role"
    MESSAGE_ID = "message_id"
    TIMESTAMP = "timestamp"
    CANDIDATE = "candidate"
    CANDIDATE_ID = "candidate_id"
    GROUP = "group"
    SOURCE = "source"
    GROUND_TRUTH = "ground_truth"
    EXPLANATION = "explanation"
    CHECK = "check"
    CLUSTER = "cluster"
    METADATA = "metadata"
    IGNORE = "ignore"


Columns = dict[str, Field]
REPEATABLE = {Field.CANDIDATE, Field.SOURCE, Field.GROUND_TRUTH, Field.METADATA, Field.IGNORE}
OTHER_NAMES_OF_FIELDS = {
    "item_id": Field.ID,
    "content": Field.TEXT,
    "label": Field.TITLE,
    "speaker": Field.ROLE,
}

# The column names of each field, in order of preference.
NAMES = {
    Field.ROLE: "role",
    Field.ID: "item_id id",
    Field.TEXT: "text content",
    Field.REFERENCE: "reference",
    Field.SOURCE: "source",
    Field.GROUND_TRUTH: "ground_truth",
    Field.MESSAGE_ID: "message_id",
    Field.TIMESTAMP: "timestamp",
    Field.CANDIDATE_ID: "candidate_id",
    Field.GROUP: "group",
}
CONVERSATION_IDS = (
    "conversation_id transcript_id dialog_id dialogue_id thread_id chat_id session_id conversation gespräch"
)
# Other names that are accepted for the fields that an item needs.
LIKELY_NAMES = {
    Field.ROLE: "speaker interlocutor sprecher rolle sender absender",
    Field.TEXT: "messages utterance_text utterance message body sentence nachricht inhalt äußerung",
}
# Guesses that are only made if a user reviews the mapping, as in the wizard. In a spreadsheet, "label" is
# usually an answer and not a title.
POSSIBLE_NAMES = {
    Field.ID: "nr nr. nummer lfd_nr fall case",
    Field.ROLE: "speaker_role speaker_name author_role sprechername redner",
    Field.TEXT: "prompt question frage summary",
    Field.TITLE: "title titel item_label",
    Field.REFERENCE: "referenz article artikel source_text quelltext ausgangstext context kontext",
    Field.SOURCE: "model model_name modell system generated_by quelle",
    Field.GROUND_TRUTH: "gold gold_label gold_standard goldstandard truth true_label label code class klasse",
    Field.MESSAGE_ID: "utterance_id turn_id turn nachricht_id nachrichten_id id nr",
    Field.TIMESTAMP: "created_at sent_at zeitstempel date time datum zeit uhrzeit",
    Field.CANDIDATE_ID: "candidate_name",
    Field.CLUSTER: "cluster cluster_id",
    Field.EXPLANATION: "explanation erklärung erläuterung",
    Field.CHECK: "check is_check attention_check kontrollitem",
}
POSSIBLE_CONVERSATION_IDS = (
    "conv_id interview_id interview session dialog dialogue transcript thread chat case_id case "
    "gespräch_id gesprächs_id gesprächsnummer sitzung sitzungs_id transkript fall_id fall_nr fall"
)
KNOWN = {
    name for names in (*NAMES.values(), *LIKELY_NAMES.values(), CONVERSATION_IDS) for name in names.split()
}
PROMPTS = ("prompt", "question", "frage")


def field_named(name: str) -> Field:
    try:
        return OTHER_NAMES_OF_FIELDS.get(name) or Field(name)
    except ValueError:
        cause = _("“%(field)s” is not a field. The fields are %(fields)s.")
        raise InvalidInput(cause % {"field": name, "fields": ", ".join(Field)}, field="map") from None


def no_column(name: str, columns: Sequence[str]) -> InvalidInput:
    cause = _(
        "The table has no column %(missing)s. Its columns are: %(found)s. "
        "Rename the columns in the file or, on the command line, use --map FIELD=COLUMN."
    )
    return InvalidInput(cause % {"missing": name, "found": ", ".join(columns)[:500]}, field="file")
