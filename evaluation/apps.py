from typing import Any

from django.apps import AppConfig
from django.urls import reverse
from django.utils.translation import gettext_lazy as _


class EvaluationConfig(AppConfig):
    name = "evaluation"
    verbose_name = _("Evaluation")
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from copilot import hooks as of_copilot
        from evaluation.adjudication import guards, history
        from labeling import hooks as of_labeling
        from scenarios import hooks
        from scenarios.background.kinds import Kind, register

        of_labeling.rulings_on_units.append(guards.count_on_units)
        of_labeling.spans_changing.extend([guards.keep_ruled_spans, history.record_dropped])
        of_labeling.rulings.append(self.get_model("Ruling")._default_manager.all)
        of_labeling.rulings_on.append(guards.count_on)
        hooks.settings_changed.append(guards.keep_ruled_answers)
        hooks.contents.append(guards.rulings_in_words)
        of_copilot.settled_answers.append(_settled_answers)
        register("export", _write_export, Kind(_("Exporting"), _("%(file_name)s is ready."), _export_page))


def _write_export(*arguments: Any) -> dict[str, Any]:
    # Imported here because it loads NumPy and SciPy, which most commands do not need.
    from evaluation.exports.background import write_export

    return write_export(*arguments)


def _settled_answers(*arguments: Any) -> dict[int, Any]:
    from evaluation.adjudication.answers import settled_answers

    return settled_answers(*arguments)


def _export_page(task: Any) -> str:
    return reverse("evaluation:export", args=[task.scenario_id]) if task.scenario_id else ""
