"""The registry of task types. No code outside this package asks which type it has."""

from scenarios.tasktypes.base import TaskType
from scenarios.tasktypes.conversation_labeling import ConversationLabeling
from scenarios.tasktypes.labeling import Labeling

TASK_TYPES: dict[str, type[TaskType]] = {
    "labeling": Labeling,
    "conversation_labeling": ConversationLabeling,
}
