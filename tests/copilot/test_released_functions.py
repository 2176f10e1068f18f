"""The functions of an earlier release that only users' scripts still call."""

from copilot.models import Exposure, Job
from copilot.runs.calls import prepare
from copilot.runs.estimate import spread_over
from copilot.runs.jobs import enqueue
from copilot.suggestions import store_imported
from copilot.versions import current_versions
from labeling.hooks import Assistance
from labeling.models import Rater, Unit
from scenarios.models import Scenario
from tests.studies import conversation


def test_jobs_are_queued_and_prepared_and_exposures_are_imported(add_model, make_study, olga):
    add_model()
    study = make_study(*(conversation(f"i{n}", [f"Text {n}."]) for n in range(4)), llm_assessors=["gpt"])
    scenario, units = Scenario.objects.get(pk=study.id), sorted(Unit.objects.values_list("pk", flat=True))
    assert spread_over(scenario, 2) == [units[1], units[3]]

    study.call(olga, "POST", "/llm")
    Job.objects.all().delete()
    [version] = current_versions(scenario)
    enqueue(version, Unit.objects.filter(pk__in=units[:2]))
    assert [call.job.unit_id for call in prepare(version.connection_id, 5, ())] == units[:2]

    rater = Rater.objects.create(scenario=scenario, name="imported")
    store_imported(rater, {units[0]: Assistance("shown", "Q", is_accepted=True)})
    assert [*Exposure.objects.values_list("rater", "unit", "accepted")] == [(rater.pk, units[0], "Q")]
