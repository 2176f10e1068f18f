"""Starts each prompt's history with its present text, and marks the versions whose models have left."""

from typing import Any

from django.db import migrations


def fill(apps: Any, _editor: Any) -> None:
    prompts, revisions, versions = (
        apps.get_model("copilot", name).objects for name in ("Prompt", "PromptRevision", "Version")
    )
    for prompt in prompts.filter(revisions=None).order_by("pk"):
        revisions.create(prompt=prompt, number=1, text=prompt.text, codebook=prompt.codebook)
    versions.filter(is_current=False, rater__is_superseded=False).update(was_last=True)


class Migration(migrations.Migration):
    dependencies = [("copilot", "0009_prompt_history_and_examples")]
    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
