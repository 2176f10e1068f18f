"""What the pages, the API and the admin say about a prompt."""

from django.utils.formats import number_format
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from copilot.models import Connection, Job, Prompt, Run, Suggestion
from copilot.prompts.examples import held_out_codebook_examples, usable_examples
from copilot.prompts.named import paid_versions
from copilot.versions import awaits_examples, chosen_prompt
from scenarios.models import Scenario


def notes_on(scenario: Scenario, prompt: Prompt) -> list[str]:
    """Says where the prompt that is sent differs from what its settings ask for."""
    notes, count = [], len(usable_examples(scenario, prompt))
    if count < prompt.examples:
        words = _(
            "The prompt has %(count)d of the %(wanted)d examples that it asks for. Examples are units that "
            "people have settled, outside the test sample and the corpus."
        )
        advice = (
            _("It takes more when it is first run.")
            if awaits_examples(scenario, prompt)
            else _("To add more, pick the examples again.")
        )
        notes.append(f"{words % {'count': count, 'wanted': prompt.examples}} {advice}")
    if held_out := len(held_out_codebook_examples(scenario)):
        words = ngettext(
            "%(count)d example of the codebook is left out, because its text is in the test sample or the "
            "corpus.",
            "%(count)d examples of the codebook are left out, because their texts are in the test sample "
            "or the corpus.",
            held_out,
        )
        notes.append(words % {"count": held_out})
    ignoring = Connection.objects.filter(name__in=scenario.model_names, sends_temperature=False)
    words = _("The connection “%(name)s” sends no temperature, so its provider’s default is used.")
    return notes + [words % {"name": one.name} for one in ignoring if prompt.temperature is not None]


def consequences_of_deleting(scenario: Scenario, prompt: Prompt) -> list[str]:
    """Says what goes with the prompt, and what stays."""
    answers = Suggestion.objects.filter(version__prompt=prompt).count()
    if paid_versions(prompt).exists():
        words = ngettext(
            "Its %(count)s answer is kept, and so is its history. It stays in the report, and in the "
            "figures for all prompt versions. A new prompt of the same name takes both over.",
            "Its %(count)s answers are kept, and so is its history. They stay in the report, and in the "
            "figures for all prompt versions. A new prompt of the same name takes both over.",
            answers,
        )
        said = [words % {"count": number_format(answers, force_grouping=True)}]
    else:
        said = [_("Its text, its examples and its history are deleted. No run has answers to it.")]
    if Job.objects.filter(version__prompt=prompt, has_failed=False).exists():
        said.append(_("Its unfinished runs are ended."))
    if scenario.held_out_uses.filter(prompt=prompt.name).exists():
        said.append(_("Its uses of the test sample stay on record."))
    if prompt.is_chosen:
        said.append(
            _("It is the chosen prompt, so its votes stop counting, and the default prompt is chosen.")
        )
    return said


def consequences_of_choosing(scenario: Scenario, prompt: Prompt) -> list[str]:
    said = [_("Only its votes will count in the figures and exports. The other prompts’ votes are kept.")]
    if not Suggestion.objects.filter(version__prompt=prompt, version__is_current=True).exists():
        said.append(_("It has no answers yet, so it needs a run."))
    if scenario.copilot_model:
        said.append(_("The co-pilot will suggest only what it has answered with this prompt."))
    before = chosen_prompt(scenario)
    if (
        before != prompt
        and Run.objects.filter(version__prompt=before, phase=None, state=Run.State.ON).exists()
    ):
        said.append(_("The run of “%(name)s” on the whole scenario will be stopped.") % {"name": before.name})
    return said
