"""Derives the wizard's state from a draft. Each step builds on the steps before it."""

import json
from pathlib import PurePath
from typing import Any

from django.utils.functional import cached_property
from django.utils.translation import gettext as _

from labeling.importing.cases import items_of_cases
from labeling.importing.cutting import Cutting
from labeling.importing.drafts.forms import CuttingForm
from labeling.importing.drafts.preview import Look, look_at
from labeling.importing.drafts.storage import typed_in
from labeling.importing.item_shapes import ItemShape
from labeling.importing.readers.item_columns import Field
from labeling.importing.readers.item_files import Choices
from labeling.known_answers.reading import TruthReader
from labeling.models import Draft
from labeling.pair_form import Outputs, PairsForm
from llars.workspace import inviting
from llars.workspace.form_parts import AboutForm
from llars.workspace.plan.sizes import SamplingFrame
from llars.workspace.wizard.case_column import case_choices, case_column
from llars.workspace.wizard.forms import TaskStepForm, TeamStepForm
from llars.workspace.wizard.offers import Offer, offers_for
from llars.workspace.wizard.saving import KEEPS_IDS
from llars.workspace.wizard.systems import CASE_TYPE, ModelsForm, Systems, with_placeholders
from scenarios.errors import Refusal
from scenarios.models import Scenario
from scenarios.shapes import in_language
from scenarios.tasktypes import TaskType
from scenarios.tasktypes.base import Config
from scenarios.tasktypes.pairs import PAIR_KEYS

STEPS = ("data", "type", "task", "team", "summary")


class Wizard:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft

    def first_open_step(self, until: str) -> str:
        """Returns the first incomplete step before `until`, or else `until`.

        Later steps are not checked, because that can be slow.
        """
        is_done = {
            "data": lambda: not self.data.faults,
            "type": lambda: "type" in self.draft.typed and bool(self.items.counts) and not self.items.faults,
            "task": lambda: (
                self.about.is_valid() and not (self.task_form.errors or self.task_form.unsuited())
            ),
            "team": lambda: self.team.is_valid() and self.pairs.is_valid(),
        }
        return next(name for name in STEPS if name == until or not is_done[name]())

    @cached_property
    def data(self) -> Look:
        return look_at(self.draft)

    @cached_property
    def offers(self) -> list[Offer]:
        return offers_for(self.data)

    def unsuited(self) -> list[Offer]:
        return [offer for offer in self.offers if offer.why_unsuited]

    def generating_offers(self) -> list[Offer]:
        return [offer for offer in self.offers if offer.generates]

    @cached_property
    def proposal(self) -> Offer:
        suited = [offer for offer in self.offers if not offer.why_unsuited] or self.offers
        key, generate = map(self.data.settings.get, ("type", "generate"))
        has_cases = isinstance(generate, dict) and generate.get("cases") is None
        return max(suited, key=lambda one: ((one.key, one.generates) == (key, has_cases), one.fit))

    @cached_property
    def offer(self) -> Offer:
        chosen = (typed_in(self.draft, "type") or {}).get("type")
        return next(
            (one for one in self.offers if one.value == chosen and not one.why_unsuited), self.proposal
        )

    @property
    def type_key(self) -> str:
        return self.offer.key

    @property
    def task_type(self) -> type[TaskType]:
        return self.offer.task_type

    @property
    def read_as(self) -> type[TaskType]:
        return CASE_TYPE if self.offer.generates else self.task_type

    @cached_property
    def cutting_form(self) -> CuttingForm | None:
        needs_it = self.task_type.has_spans and self.data.speakers
        return CuttingForm(typed_in(self.draft, "type"), self.data) if needs_it else None

    @property
    def cutting(self) -> Cutting | None:
        return self.cutting_form.cutting() if self.cutting_form else None

    @cached_property
    def items(self) -> Look:
        """Returns the preview of the data, read as items of the chosen task type."""
        if self.cutting_form and not self.cutting:
            return Look()
        return look_at(self.draft, self.read_as, self.cutting, self.choices)

    @cached_property
    def case_column(self) -> str | None:
        return case_column(self.draft, self.data) if self.offer.generates else None

    @property
    def choices(self) -> Choices | None:
        """Returns None if those of the Data step apply."""
        return None if self.case_column is None else case_choices(self.draft, self.data, self.case_column)

    @cached_property
    def models(self) -> ModelsForm:
        return ModelsForm(typed_in(self.draft, "about"), self.draft.user, self.data.settings.get("generate"))

    @cached_property
    def systems(self) -> Systems | None:
        """Returns None if the data are the items themselves."""
        if self.offer.generates:
            return Systems.to_generate(self.models.sources(), self.items.counts["items"], self.task_type)
        outputs = self.items.outputs if self.offer.splits_cases else None
        return Systems(list(outputs.systems) if outputs.have_sources else [], outputs) if outputs else None

    @cached_property
    def pairs(self) -> PairsForm:
        outputs = self.systems.outputs if self.systems and self.task_type.takes_pairs else Outputs()
        stored = self.in_file.own_config() if self.in_file else None
        return PairsForm(typed_in(self.draft, "team"), outputs=outputs, stored=stored)

    def config(self) -> Config:
        """Adds the pairs, which the Team step asks for, because their cost depends on the raters."""
        config = self.task.own_config()
        if not self.task_type.takes_pairs:
            return config
        if self.pairs.is_offered:
            return config | self.pairs.config()
        in_file = self.in_file.own_config() if self.in_file else {}
        usual = {"pairs": "all"} if self.systems else {}
        return config | usual | {key: in_file[key] for key in PAIR_KEYS & in_file.keys()}

    def first_item(self) -> ItemShape | None:
        """Returns an item as raters will get it."""
        case = self.items.first
        if not (case and self.systems):
            return case
        if self.offer.generates:
            case = with_placeholders(case, self.systems)
        scenario = Scenario(type=self.type_key, config=self.task.config_for_raters())
        return next(iter(items_of_cases(scenario, [case], set(), are_generated=True)), None)

    def fitted(self, preset: Config) -> Config:
        """Adapts a preset to the data.

        Only one language is kept unless the German fields are shown. Otherwise a hidden translation would
        remain after the user has edited the visible text.
        """
        if "bilingual" not in (typed_in(self.draft, "about") or ()):
            preset = _in_one_language(preset)
        return self.task_type.fitted(preset, [outline for outline, _id, _count in self.data.kinds])

    @cached_property
    def in_file(self) -> TaskType | None:
        if self.data.settings.get("type") == self.type_key:
            try:
                return self.task_type(self.data.settings.get("config"), self.data.warnings)
            except Refusal as refusal:
                self.data.warnings.add(
                    _("The file’s configuration was not used: %(cause)s") % {"cause": refusal}
                )
        return None

    @cached_property
    def start(self) -> TaskType:
        """Returns the task with which the configuration form is first filled."""
        if self.type_key in self.draft.configs:
            return self.task_type(self.draft.configs[self.type_key])
        if self.in_file:
            return self.in_file
        preset = self.fitted(self.task_type.presets[0].config)
        if self.systems:
            return self.task_type(preset)
        try:
            with_parts = self.task_type.with_truth_parts(preset, self._truth_parts())
            return self.task_type(self.task_type.with_truths(with_parts, self.truths))
        except Refusal:
            return self.task_type(preset)

    def _truth_parts(self) -> list[str]:
        truths = (outline.ground_truth for _id, outline in self.data.answered)
        return list(dict.fromkeys(name for truth in truths if isinstance(truth, dict) for name in truth))

    def truth_warnings(self) -> list[str]:
        """Names the first item whose ground truth is no answer to the task, and so would not be used."""
        reader = TruthReader(self.task)
        for id_, outline in () if self.task.has_spans or self.systems else self.items.answered:
            if cause := reader.fault_of(outline.ground_truth, outline.candidates):
                words = _("%(item)s: the ground truth is not valid. %(cause)s")
                return [words % {"item": _("Item “%(id)s”") % {"id": id_}, "cause": cause}]
        return []

    @property
    def truths(self) -> list[str]:
        """The different ground truths of what the chosen type asks about: spans or items."""
        return list(self.data.span_truths if self.task_type.has_spans else self.data.truths)

    @cached_property
    def task_form(self) -> TaskStepForm:
        items = [(item_id, outline.candidates) for outline, item_id, _count in self.items.kinds]
        if self.offer.generates and self.systems and self.items.first:
            case = with_placeholders(self.items.first, self.systems)
            items = [(case.id, case.outline().candidates)]
        form = TaskStepForm(typed_in(self.draft, f"config:{self.type_key}"), self.start, items)
        for field in () if self._data_names_ids() else form.lists().values():
            # An entry without a name got its id from a column.
            field.widget.unused_ids = frozenset(id_ for id_, one in field.stored.items() if one["label"])
        return form

    def _data_names_ids(self) -> bool:
        """Returns whether the files may refer to the entries' ids: in a config, a codebook or the truth."""
        return bool(
            self.in_file
            or self.draft.typed.get(KEEPS_IDS, {}).get(self.type_key)
            or self.data.truths
            or self.data.span_truths
            or any(outline.ground_truth is not None for outline, _id, _count in self.data.kinds)
            or any(column.field == Field.GROUND_TRUTH for column in self.data.column_list())
        )

    @property
    def task(self) -> TaskType:
        """Returns the configured task, or the initial task while the form has errors."""
        self.task_form.is_valid()
        return self.task_form.result

    @cached_property
    def about(self) -> AboutForm:
        form, first = AboutForm(typed_in(self.draft, "about")), self.draft.files.first()
        given = {key: value for key, value in self.data.settings.items() if isinstance(value, str | dict)}
        # The files of a folder are named by their paths, which start with the folder.
        form.show(
            {
                "name": first
                and (PurePath(first.name).stem if "/" not in first.name else first.name.split("/")[0])
            }
            | given
        )
        return form

    def has_german(self) -> bool:
        stored = self.task.config.model_dump_json() + json.dumps(self.data.settings.get("instructions"))
        return '"de":' in stored or "bilingual" in self.about.data

    @cached_property
    def team(self) -> TeamStepForm:
        task, counts = self.in_file or self.task, self.items.counts
        # Checks are in no phase, and in nobody's share.
        items, units = counts["items"] - counts["checks"], counts["units"] - counts["check_units"]
        if self.systems and self.task_type.takes_pairs:
            items = units = self.pairs.items()
        elif self.systems and self.task_type.rates_outputs:
            items = units = self.systems.outputs.singles()
        frame = SamplingFrame(items, units, min(items, self.items.clusters) or items)
        return TeamStepForm(
            typed_in(self.draft, "team"), self.draft.user, self.data.settings, task, frame.items, frame
        )

    def document(self) -> dict[str, Any]:
        """Returns the scenario document, without the items and the people who are invited by e-mail."""
        for form in (self.about, self.team):
            form.full_clean()
        roles = self.team.roles()
        members = [
            {"username": name, **dict(one)} for name, one in roles.items() if not inviting.is_address(name)
        ]
        copilot = self.in_file.whole_config().get("copilot", {}) if self.in_file else {}
        if self.team.cleaned_data.get("copilot_model") or "enabled" in copilot:
            copilot |= self.team.copilot()
        task = {
            "type": self.type_key,
            "config": self.config() | {"copilot": copilot or None},
            "llm_assessors": self.team.cleaned_data.get("llm_assessors"),
            "generate": self._generate(),
        }
        team = {"members": members, "phases": [*map(dict, self.team.phase_shapes())]}
        sharing = self.team.crowd_settings() if self.team.is_for_crowd else self.team.sharing()
        return self.data.settings | self.about.cleaned_data | task | sharing | team

    def _generate(self) -> Any:
        """The cases are added when the scenario is stored. A file's own belong to the file's items."""
        if self.offer.generates:
            return self.models.settings() | {"cases": []}
        given = self.data.settings.get("generate")
        return given if self.in_file and isinstance(given, dict) and given.get("cases") is not None else None


def _in_one_language(part: Any) -> Any:
    if isinstance(part, dict):
        return (
            in_language(part) if "de" in part else {key: _in_one_language(one) for key, one in part.items()}
        )
    return [*map(_in_one_language, part)] if isinstance(part, list) else part
