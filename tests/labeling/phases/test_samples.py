from collections import Counter

import pytest

from evaluation.adjudication.rulings import UnitRuling, rule_on_unit
from labeling import hooks
from labeling.assignment.progress import overall_progress
from labeling.assignment.queue import Queue
from labeling.importing import publishing
from labeling.importing.items import import_items
from labeling.importing.scenario import create_scenario
from labeling.items.deletion import delete_items
from labeling.items.documents import scenario_document
from labeling.metadata.changes import import_metadata
from labeling.metadata.values import Update
from labeling.models import Assignment, Item, Phase, Unit
from labeling.phases import drawing, samples
from labeling.phases.changes import add_phase, change_phase, delete_phases, set_phases
from labeling.phases.moving import move_items
from labeling.phases.sample_checks import sample_warnings
from scenarios.access import authorise
from scenarios.errors import Conflict, InvalidInput
from scenarios.models import BackgroundTask, Scenario
from scenarios.phase_shapes import PhaseShape
from tests.conftest import Study
from tests.llars.workspace.test_settings import form_of, save
from tests.pages import text_of, texts_of

WORK = {"name": "work", "size": 2}
DEV = {"name": "dev", "purpose": "development", "size": 4, "seed": 7}
TEST = {"name": "test", "purpose": "test", "size": 6, "seed": 7}
CORPUS = {"name": "corpus", "purpose": "corpus"}


def texts(count, first=0, cluster=lambda number: None):
    return [{"id": f"i{n}", "content": "Text", "cluster": cluster(n)} for n in range(first, first + count)]


class Sampled(Study):
    def __init__(self, owner, phases, items, raters, **fields):
        task = {"name": "Study", "type": "labeling", "config": {"labels": [{"id": "a"}, {"id": "b"}]}}
        super().__init__(owner, task | {"phases": phases, "items": items, **fields}, raters)
        self.scenario = Scenario.objects.get(pk=self.id)
        self.access = authorise(owner.user, self.id, None)

    def phase(self, name):
        return self.scenario.phases.get(name=name)

    def ids(self, name):
        return layout(self.scenario)[name]

    def edit(self, name, **changes):
        return change_phase(self.access, self.phase(name).pk, changes)

    def add_items(self, items):
        import_items(self.scenario, items, set())

    def vote(self, person, *ids):
        for unit in Unit.objects.filter(item__scenario=self.id, item__external_id__in=ids):
            assert self.put(person, unit.pk, value="a").status_code == 200

    @property
    def late(self):
        return set(samples.late_items(self.scenario).values_list("external_id", flat=True))


def layout(scenario):
    """Returns each phase's ids: those of a sample in the order of the draw, and the others sorted."""
    ids = Item.objects.order_by("draw_order", "external_id").values_list("external_id", flat=True)
    return {phase.name: list(ids.filter(phase=phase)) for phase in scenario.phases.all()}


@pytest.fixture
def make(olga):
    def make(*phases, items=None, raters=(), **fields):
        return Sampled(olga, list(phases), texts(28) if items is None else items, raters, **fields)

    return make


@pytest.fixture
def used(make, ana):
    """Has a vote in each sample."""
    study = make(WORK, DEV, TEST, CORPUS, items=texts(30), raters=[ana])
    study.vote(ana, study.ids("dev")[0], study.ids("test")[0])
    return study


# The draw


def test_a_seed_gives_this_draw_in_every_version_and_import_order(make):
    drawn = layout(make(DEV, TEST, CORPUS).scenario)
    assert drawn["test"] == ["i7", "i27", "i12", "i26", "i15", "i11"]
    assert layout(make(DEV, TEST, CORPUS, items=texts(28)[::-1]).scenario) == drawn
    assert make(DEV, TEST | {"seed": 8}, CORPUS).ids("test") != drawn["test"]


def test_each_cluster_has_the_same_chance_even_if_both_samples_have_one_seed():
    # The first item's id is also the name of the cluster.
    rows = [(0, "x", ""), (1, "y", ""), (2, "z", ""), *((n, f"i{n}", "x") for n in range(3, 9))]
    drawn = Counter()
    for seed in range(1200):
        [first] = drawing.first_drawn(Phase(purpose="development", seed=seed), rows, 1)
        left = [row for row in rows if row != first and not (row[2] and first[2])]
        drawn[drawing.first_drawn(Phase(purpose="test", seed=seed), left, 1)[0][0]] += 1
    assert len(drawn) == 4
    assert all(255 < count < 345 for count in drawn.values())


@pytest.mark.postgres
def test_clusters_stay_together_also_when_the_sample_grows_and_items_come_late(make):
    study = make(DEV, TEST | {"size": 4}, CORPUS, items=texts(30, cluster=lambda n: f"c{n % 10}"))
    assert [len(ids) for ids in layout(study.scenario).values()] == [6, 6, 18]
    study.add_items(texts(10, 30, lambda n: f"c{n % 10}") + texts(8, 40, lambda n: f"new{n // 2}"))
    assert samples.draw_late_share(study.access) == 2 + 2
    samples.grow_test_phase(study.access, 11)
    assert study.phase("test").items.count() in (12, 14)
    assert len(set(study.scenario.items.values_list("cluster", "phase"))) == 14


def test_a_late_item_of_a_development_cluster_never_reaches_the_test_sample(make):
    study = make(TEST, WORK, DEV, CORPUS, items=texts(14, cluster=lambda n: f"c{n}"))
    clusters = list(study.phase("dev").items.values_list("cluster", flat=True))
    study.add_items(texts(4, 14, lambda n: clusters[n - 14]))
    # In a phase before the development sample, they do not join their clusters.
    move_items(study.access, samples.late_items(study.scenario), study.phase("work").pk)
    assert len(study.late) == 4
    assert samples.draw_late_share(study.access) == 0


def test_a_missing_seed_is_chosen_once_and_a_last_sample_gets_a_corpus(make):
    study = make(TEST | {"seed": None})
    seed, drawn = study.phase("test").seed, layout(study.scenario)
    assert ([len(ids) for ids in drawn.values()], study.phase("Corpus").is_locked) == ([6, 22], True)
    assert study.edit("test", seed=None, state="closed").seed == seed
    assert layout(make(TEST | {"seed": seed}).scenario) == drawn
    delete_phases(study.access, [study.phase("test").pk])
    assert layout(study.scenario) == {}


@pytest.mark.parametrize(
    "phases",
    [
        [WORK, DEV, TEST, CORPUS],
        [WORK, CORPUS, DEV, TEST],
        [TEST, WORK, DEV, CORPUS],
        [TEST, {"name": "rest"}],
    ],
)
def test_phases_that_are_added_one_by_one_equal_those_of_a_document(make, phases):
    study = make()
    for phase in phases:
        add_phase(study.access, PhaseShape(**phase))
    in_order = sorted(phases, key=lambda phase: phase is CORPUS)
    assert (layout(study.scenario), study.late) == (layout(make(*in_order).scenario), set())


@pytest.mark.django_db(transaction=True)
def test_an_import_in_steps_is_drawn_from_as_a_whole(make, monkeypatch):
    at_once, study = make(WORK, DEV, TEST, CORPUS), make(WORK, DEV, TEST, CORPUS, items=[])
    monkeypatch.setattr(publishing, "ROWS_PER_STEP", 20)
    study.add_items(texts(28))
    assert BackgroundTask.objects.filter(kind="publish_items").exists()
    assert (layout(study.scenario), study.late) == (layout(at_once.scenario), set())
    study.add_items(texts(12, 28))
    copy = create_scenario(scenario_document(study.scenario), study.owner.user, set())
    assert (layout(copy), samples.late_items(copy).count()) == (layout(study.scenario), 12)


@pytest.mark.parametrize(
    ("phases", "words"),
    [
        ([CORPUS, TEST], "must be the last phase"),
        ([TEST | {"size": None}], "needs a number of items to draw"),
        ([TEST, TEST | {"name": "again"}], "only one test sample"),
        ([TEST | {"seed": -1}], "seed"),
    ],
)
def test_impossible_phases_are_refused(make, phases, words):
    with pytest.raises(InvalidInput, match=words):
        make(*phases)


def test_a_running_study_is_drawn_whatever_its_votes_and_is_complete_without_the_corpus(make, ana):
    study = make(items=texts(8), raters=[ana])
    study.vote(ana, *(f"i{n}" for n in range(8)))
    samples.add_sample_phases(study.access, development=0, test=6, seed=7)
    assert study.ids("Test sample") == make(TEST, items=texts(8)).ids("test")
    progress, queue = overall_progress([study.scenario])[study.id], Queue(authorise(ana.user, study.id, None))
    assert (progress.done, progress.total, progress.is_complete, len(study.rows())) == (6, 6, True, 8)
    assert (queue.progress(), queue.more_may_follow) == ({"done": 6, "total": 6}, False)


def test_a_last_phase_without_a_size_keeps_only_its_work(make, ana):
    study = make(WORK, {"name": "main"}, raters=[ana])
    study.vote(ana, "i2", "i3", "i9")
    with pytest.raises(Conflict, match="none would be left to draw"):
        add_phase(study.access, PhaseShape(**TEST))
    samples.add_sample_phases(study.access, development=4, test=6)
    assert (study.ids("main"), len(study.ids("Corpus"))) == (["i2", "i3", "i9"], 13)


# Raters


@pytest.mark.parametrize("distribution", [{}, {"mode": "overlap", "raters_per_item": 1, "common_items": 2}])
def test_raters_get_the_samples_in_the_order_of_the_draw_and_never_the_corpus(make, ana, ben, distribution):
    study = make(DEV, TEST, CORPUS, raters=[ana, ben], order="random", distribution=distribution)
    order = study.ids("dev") + study.ids("test")
    names = dict(study.scenario.items.values_list("pk", "external_id"))
    queues = [[names[row["id"]] for row in study.get(one, "/queue")["results"]] for one in (ana, ben)]
    for queue in queues:
        assert (queue, queue[:2]) == (sorted(queue, key=order.index), order[:2])
        assert len(queue) == (6 if distribution else 10)
    hidden = study.phase("corpus").items.first()
    assert study.call(ana, "GET", f"/queue/{hidden.pk}").status_code == 404
    assert overall_progress([study.scenario])[study.id].total == sum(map(len, queues))


def test_items_that_become_corpus_are_no_longer_assigned(make, ana):
    study = make(raters=[ana], distribution={"mode": "overlap", "raters_per_item": 1})
    add_phase(study.access, PhaseShape(**TEST))
    assert set(Assignment.objects.values_list("item__external_id", flat=True)) == set(study.ids("test"))


# Growth and late items


def test_samples_grow_from_the_corpus_alone(used):
    before = layout(used.scenario)
    used.edit("test", size=9)
    used.edit("dev", size=6)
    after = layout(used.scenario)
    assert (after["test"][:6], len(after["test"]), after["work"]) == (before["test"], 9, before["work"])
    assert set(before["dev"]) < set(after["dev"]) < {*before["dev"], *before["corpus"]}


def test_late_items_wait_until_all_of_their_share_is_drawn(used):
    before = set(used.ids("test"))
    used.add_items(texts(12, 30))
    late = used.late
    assert (len(late), set(used.ids("test")), late < set(used.ids("corpus"))) == (12, before, True)
    # The sample has 6 of 24 items, so the share of 12 is 3.
    used.edit("test", size=8)
    assert (len(late & set(used.ids("test"))), used.late) == (2, late)
    assert [samples.draw_late_share(used.access) for _click in range(2)] == [1, 0]
    assert (used.late, used.phase("test").size, set(used.ids("test")) - late) == (set(), 9, before)


def test_only_items_that_the_draw_has_not_covered_await_it(make, ana):
    study = make(WORK, DEV, TEST, WORK | {"name": "after"}, CORPUS, raters=[ana])
    study.vote(ana, study.ids("test")[0])
    assert "takes items out of the corpus" in sample_warnings(study.scenario)[0]
    uncovered = {"i1", *study.ids("dev")}
    study.edit("work", size=1)
    delete_phases(study.access, [study.phase(name).pk for name in ("dev", "after")])
    assert study.late == uncovered
    set_phases(study.access, [])
    assert (study.late, study.scenario.items.exclude(draw_order=None).count()) == (set(), 0)


def test_a_document_names_the_items_only_if_the_seeds_would_draw_others(used):
    def copied():
        document = scenario_document(used.scenario)
        copy = create_scenario(document, used.owner.user, set())
        assert layout(copy) == layout(used.scenario)
        assert set(samples.late_items(copy).values_list("external_id", flat=True)) == used.late
        return sum("drawn_into" in item for item in document["items"])

    assert copied() == 0
    used.edit("dev", size=5)
    used.add_items(texts(12, 30))
    used.edit("test", size=7)
    assert copied() == 12


# Changes that would spoil the draw


def test_a_sample_in_use_keeps_its_draw(used):
    before, test, corpus = layout(used.scenario), used.phase("test"), used.phase("corpus")
    first = before["test"][-1]
    for words, change in [
        ("seed cannot", lambda: used.edit("test", seed=8)),
        ("purpose cannot", lambda: used.edit("test", purpose="work")),
        ("not lowered", lambda: used.edit("test", size=5)),
        ("cannot change its place", lambda: used.edit("test", position=1)),
        ("earlier phase cannot take more", lambda: used.edit("work", size=3)),
        ("only be deleted together", lambda: delete_phases(used.access, [test.pk])),
        ("corpus holds", lambda: delete_phases(used.access, [corpus.pk])),
        ("cannot be moved", lambda: move_items(used.access, corpus.items.all(), test.pk)),
        ("cannot be moved", lambda: move_items(used.access, test.items.all(), corpus.pk)),
        ("no longer change", lambda: import_metadata(used.scenario, {first: Update({}, "c")}, set())),
        ("no longer change", lambda: used.add_items([{"id": first, "content": "New", "cluster": "c"}])),
        ("draw is final", lambda: samples.draw_again(used.access)),
    ]:
        with pytest.raises(Conflict, match=words):
            change()
    assert layout(used.scenario) == before


def test_deleting_items_draws_no_others_and_is_noted(used):
    before = layout(used.scenario)
    delete_items(used.access, used.scenario.items.filter(external_id__in=["i0", before["test"][1]]))
    assert (used.ids("corpus"), len(used.ids("test"))) == (before["corpus"], 5)
    assert "were deleted after the draw" in sample_warnings(used.scenario)[0]


def test_unused_samples_follow_every_change(make):
    study = make(WORK, DEV, TEST, CORPUS)
    study.edit("work", size=5)
    study.edit("dev", seed=1)
    study.edit("test", size=4, position=1)
    phases = (WORK | {"size": 5}, TEST | {"size": 4}, DEV | {"seed": 1}, CORPUS)
    assert layout(study.scenario) == layout(make(*phases).scenario)
    import_metadata(study.scenario, {f"i{n}": Update({}, f"c{n // 3}") for n in range(28)}, set())
    clustered = make(*phases, items=texts(28, cluster=lambda n: f"c{n // 3}"))
    assert layout(study.scenario) == layout(clustered.scenario)


def test_a_run_makes_the_draw_final_and_held_out_examples_are_named(make, monkeypatch):
    study = make(TEST)
    monkeypatch.setattr(hooks, "example_units", [lambda scenario: set(study.units(0))])
    assert "1 unit of the test sample or the corpus is an example" in sample_warnings(study.scenario)[0]
    study.scenario.held_out_uses.create(model="model", prompt="default")
    with pytest.raises(Conflict, match="Models have been run"):
        study.edit("test", seed=8)


def test_a_ruling_without_any_vote_makes_the_draw_final(make):
    study = make(TEST)
    unit = Unit.objects.filter(item__phase=study.phase("test")).first()
    rule_on_unit(study.access, unit.pk, UnitRuling(value="a"))
    with pytest.raises(Conflict, match="People have worked"):
        study.edit("test", seed=8)


def test_phases_are_reordered_unless_one_between_has_work(make, ana):
    study = make(WORK, {"name": "second", "size": 1}, {"name": "main"}, items=texts(6), raters=[ana])
    study.vote(ana, "i0")
    study.edit("main", position=1)
    assert layout(study.scenario) == {"work": ["i0", "i1"], "main": ["i2", "i3", "i4"], "second": ["i5"]}
    with pytest.raises(Conflict, match="voted on items of the phase “work”"):
        study.edit("second", position=0)


# The API, the pages and the admin


def test_the_api_adds_samples_and_draws_for_late_items(make, olga):
    study = make()
    test = study.call(olga, "POST", "/phases", TEST | {"size": 7}).json()
    assert (test["items"], test["seed"], test["copilot"], test["late_items"]) == (7, 7, False, 0)
    corpus = study.call(olga, "POST", "/phases", CORPUS | {"state": "open"}).json()
    assert (corpus["items"], corpus["state"], "stays locked" in corpus["warnings"][0]) == (21, "locked", True)
    study.add_items(texts(8, 28))
    path = f"/phases/{test['id']}"
    assert study.get(olga, path)["late_items"] == 8
    assert study.call(olga, "POST", "/phases/draw").json() == {"drawn": 2, "warnings": []}
    assert study.get(olga, path)["size"] == 9
    assert study.call(olga, "POST", "/phases", DEV | {"position": 0}).status_code == 201
    assert list(layout(study.scenario)) == ["dev", "test", "corpus"]


def test_late_items_are_marked_and_the_corpus_has_no_button(make, olga):
    study = make(TEST | {"size": 7}, CORPUS)
    study.add_items(texts(8, 28))
    assert text_of(study.page(olga, "data/"), "td.wide-only").count("Awaits the draw") == 8
    assert texts_of(study.page(olga), ".phases button") == ["Close"]
    study.call(olga, "POST", "/phases/draw", {"again": True})
    assert (study.ids("test"), study.late) == (make(TEST | {"size": 7}, items=texts(36)).ids("test"), set())


def test_the_editor_and_the_admin_keep_samples_and_give_reasons(used, olga):
    before, test = layout(used.scenario), used.phase("test")
    page = save(used, form_of(used), **{"phases-seed": ["", "7", "8", ""]})
    assert "Its seed cannot be changed" in text_of(page, "#phases")
    fields = {"name": "test", "size": 7, "state": "open", "purpose": "test", "seed": 7, "place": 2}
    admin, address = olga.browser(), f"/admin/labeling/phase/{test.pk}/change/"
    assert "cannot change its place" in admin.post(address, fields).text
    item = test.items.first()
    assert "can no longer change" in used.submit(olga, f"data/{item.pk}/metadata/", cluster="c").text
    assert "is a random sample" in used.page(olga, f"data/move/?item={item.pk}").text
    assert layout(used.scenario) == before
    admin.post(address, fields | {"place": 3})
    save(used, form_of(used), **{"phases-size": ["2", "5", "7", ""]})
    assert [len(ids) for ids in layout(used.scenario).values()] == [2, 5, 7, 16]
