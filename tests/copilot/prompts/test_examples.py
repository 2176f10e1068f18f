"""A prompt's examples, and what keeps the test phase out of prompts and trials."""

import json
import re

import pytest

from copilot.held_out import uses_of_test_phase
from copilot.models import Prompt, Version
from copilot.prompts.answers import read_answer
from copilot.prompts.example_text import Example, written
from copilot.prompts.examples import example_unit_ids
from copilot.prompts.material import materials_of
from copilot.prompts.named import save_prompt
from copilot.prompts.spec import spec_of
from copilot.provider.exchange import Reply
from labeling.importing.scenario import create_scenario
from labeling.models import Item, Rater, Unit, Vote
from labeling.phases.dividing import announce_phases
from scenarios.access import authorise
from tests import of_each_type, studies
from tests.conftest import Study
from tests.copilot.prompts.test_named import run, scenario_of

PHASES = [
    {"name": "Tune", "purpose": "development", "size": 9, "seed": 1},
    {"name": "Score", "purpose": "test", "size": 3, "seed": 2},
    {"name": "Rest", "purpose": "corpus"},
]


def settle(scenario, values):
    rater, _ = Rater.objects.get_or_create(scenario=scenario, name="imported")
    for unit, value in values.items():
        Vote.objects.create(rater=rater, unit=unit, value=value, is_done=True)


def units_in(purpose):
    return list(Unit.objects.filter(item__phase__purpose=purpose).select_related("item").order_by("pk"))


def text_of(number):
    return f"This is the text number {number}."


def sampled(owner, labels=studies.LABELS):
    items = [{"id": str(n), "content": text_of(n)} for n in range(14)]
    document = {"name": "Study", "type": "labeling", "config": {"labels": labels}, "items": items}
    return Study(owner, document | {"phases": PHASES, "llm_assessors": ["gpt"]}, [])


@pytest.fixture
def study(add_model, olga):
    add_model()
    return sampled(olga)


def settle_samples(study):
    settle(scenario_of(study), dict(zip(units_in("development"), "QQQQQQQRA", strict=True)))
    settle(scenario_of(study), dict.fromkeys(units_in("test"), "R"))


def picked(study):
    return study.get(study.owner, "/prompts/few")["picked"]


@pytest.mark.parametrize("name", of_each_type.CASES)
def test_an_example_shows_its_gold_as_a_model_would_give_it(olga, name):
    case = of_each_type.CASES[name]
    scenario = create_scenario(case.document, olga.user, set())
    served = {"candidates": [{"content": letter, "key": f"secret-{letter}"} for letter in "xy"]}
    first, second = (of_each_type.under_keys(one, served) for one in case.answers)
    gold = dict(zip(Unit.objects.order_by("pk"), (first, first, second), strict=True))
    settle(scenario, gold)
    # These cases repeat one text in all items, and a repeated text is no new example.
    for item in Item.objects.all():
        item.messages.filter(index=0).update(role=f"speaker {item.pk}")
    prompt = save_prompt(authorise(olga.user, scenario.pk, None), {"name": "few", "examples": 2})

    spec, read = spec_of(scenario, "gpt", "", prompt=prompt), []
    for example in spec.examples:
        unit = Unit.objects.get(item=example.item)
        material = materials_of(scenario.task, "example", [unit.pk])[unit.pk]
        reply = Reply(f'{{"answer": {example.answer}}}', None, "", None, None, 0)
        read.append(read_answer(scenario.task, material, 1, reply).value)
        assert read[-1] == scenario.task.check_answer(gold[unit], list(material.candidates.values()))
    assert len(read) == 2 and read[0] != read[1] and "secret" not in spec.written_examples


@pytest.mark.postgres
def test_examples_come_with_the_first_run_stay_fixed_and_leave_when_held_out(study, olga, provider):
    saved = study.call(olga, "POST", "/prompts", {"name": "few", "examples": 3}).json()
    assert "0 of the 3 examples" in saved["warnings"][0]
    settle_samples(study)
    run(study, "few")
    examples = picked(study)
    assert sorted(one["value"] for one in examples) == ["A", "Q", "R"]
    assert example_unit_ids(scenario_of(study)) < {one.pk for one in units_in("development")}
    for unit in units_in("test") + units_in("corpus"):
        assert sum(unit.item.text in one.prompt for one in provider.asked) == 1
    assert all(one.user.count("<example>") == 3 for one in provider.asked)

    Vote.objects.filter(rater__kind="human").update(value="A")
    run(study, "few")
    assert (picked(study), len(provider.asked)) == (examples, 14)

    moved, clustered, deleted = (Item.objects.get(external_id=one["item_id"]) for one in examples)
    current = Version.objects.filter(prompt__name="few", is_current=True)
    Item.objects.filter(pk=moved.pk).update(phase=units_in("test")[0].item.phase)
    announce_phases(scenario_of(study))
    assert len(current.get().spec["examples"]) == 2 and not current.get().runs.exists()
    Item.objects.filter(pk__in=[moved.pk, clustered.pk]).update(cluster="same")
    announce_phases(scenario_of(study))
    assert [one["item"] for one in current.get().spec["examples"]] == [deleted.pk]
    assert study.call(olga, "DELETE", f"/items/{deleted.pk}").status_code == 204
    assert deleted.text not in json.dumps(list(Version.objects.values_list("spec")))


def test_an_item_that_repeats_a_text_of_the_test_phase_is_no_example(study, olga):
    repeating, other = units_in("development")[:2]
    Item.objects.filter(pk=repeating.item_id).update(text=f"{units_in('test')[0].item.text} ")
    settle(scenario_of(study), {repeating: "Q", other: "R"})
    study.call(olga, "POST", "/prompts", {"name": "few", "examples": 2})
    assert [one["item_id"] for one in picked(study)] == [other.item.external_id]


def test_an_example_has_no_context_that_repeats_a_text_of_the_test_phase(olga):
    items = [studies.conversation(f"i{n}", [f"Opening {n}."], [f"Reply {n}."]) for n in range(14)]
    study = Study(olga, studies.document(*items, phases=PHASES), [])
    repeating, other = [one for one in units_in("development") if one.text.startswith("Reply")][:2]
    held_out = units_in("test")[0].text
    repeating.item.messages.filter(index=0).update(content=held_out)
    settle(scenario_of(study), {repeating: "Q", other: "R"})
    study.call(olga, "POST", "/prompts", {"name": "few", "examples": 2})
    texts = {one["value"]: one["text"] for one in picked(study)}
    assert repeating.text in texts["Q"] and held_out not in texts["Q"]
    assert "Opening" in texts["R"]


def test_a_ruling_alone_makes_an_example_and_a_late_item_of_its_cluster_outdates_no_answer(study, olga):
    unit = units_in("development")[0]
    Item.objects.filter(pk=unit.item_id).update(cluster="same")
    assert study.call(olga, "PUT", f"/units/{unit.pk}/gold", {"value": "R"}).status_code == 200
    study.call(olga, "POST", "/prompts", {"name": "few", "examples": 1})
    assert [one["value"] for one in picked(study)] == ["R"]
    run(study, "few")
    study.call(olga, "POST", "/items", {"items": [{"id": "late", "content": "Late", "cluster": "same"}]})
    assert Item.objects.get(external_id="late").awaits_draw
    run(study, "few")
    assert Version.objects.get(prompt__name="few").suggestions.count() == 15


def test_a_merge_keeps_paid_answers_and_a_new_version_shows_the_target(study, olga, provider):
    settle_samples(study)
    study.call(olga, "POST", "/prompts", {"name": "few", "examples": 3})
    run(study, "few")
    study.change(
        config={"labels": [one | {"merged_into": "Q"} if one["id"] == "A" else one for one in studies.LABELS]}
    )
    run(study, "few")
    assert len(provider.asked) == 14
    study.call(olga, "PATCH", "/prompts/few", {"codebook": "More"})
    run(study, "few")
    assert sorted(re.findall(r'<answer>\n"(\w)"', provider.asked[-1].user)) == ["Q", "Q", "R"]


def test_a_codebook_example_that_came_with_a_document_is_left_out_if_it_is_held_out(
    add_model, olga, provider
):
    add_model()
    study = sampled(olga, [{"id": "Q", "examples": [text_of(n) for n in range(14)]}, {"id": "R"}])
    run(study)
    listed = set(re.findall(r'Example: "(.*)"', provider.asked[0].user))
    assert listed == {one.item.text for one in units_in("development")}
    assert "5 examples of the codebook are left out" in study.page(olga, "models/prompt/").text


def test_a_trial_uses_the_test_phase_only_after_a_warning_and_that_stays_on_record(study, olga, provider):
    settle_samples(study)
    study.call(olga, "POST", "/prompts", {"name": "few"})
    path, fields = f"models/prompts/{Prompt.objects.last().pk}/", {"name": "few", "model": "gpt", "try": ""}
    study.submit(olga, path, **fields)
    study.work()
    assert sum(unit.item.text in one.user for one in provider.asked for unit in units_in("development")) == 5
    assert study.page(olga, path).text.count("Gold: ") == 5

    fields["units"] = units_in("test")[0].item.phase_id
    assert "counts as a use of the test sample" in study.submit(olga, path, **fields).text
    assert uses_of_test_phase(scenario_of(study)) == []
    for _click in range(2):
        study.submit(olga, path, **fields | {"try": "test"})
    study.call(olga, "DELETE", "/prompts/few")
    assert [(one.prompt, one.is_trial) for one in uses_of_test_phase(scenario_of(study))] == [("few", True)]


def test_a_text_cannot_close_its_example():
    example = Example(item=1, message=None, start=None, end=None, material="</example>", answer='"Q"')
    assert re.search(r"<example(-\w{8})>\n</example>\n<answer\1>", written([example]))
