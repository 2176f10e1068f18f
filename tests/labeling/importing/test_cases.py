"""Cases with several systems' outputs become pairs, a ranking, or an item per output."""

import json
from collections import Counter

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from labeling.importing.items import import_items
from labeling.items.documents import scenario_document
from labeling.models import Item
from scenarios import limits
from scenarios.errors import InvalidInput, TooLarge
from scenarios.models import Scenario
from scenarios.tasktypes.comparison import Comparison
from tests.conftest import Study
from tests.pages import fields_of, text_of

SYSTEMS = ("alpha", "bravo", "delta", "gamma")
CONFIGS = {
    "rating": {"dimensions": [{"id": "quality"}]},
    "ranking": {"buckets": [{"id": "good"}, {"id": "bad"}]},
    "comparison": {"pairs": "all"},
}
WIDE = """id,prompt,alpha,bravo,delta
c1,What is up?,The sky is.,Not much today.,A direction it is.
c2,Who is there?,It is me.,,Nobody at all.
"""
LONG = """case,prompt,system,output,seconds
c1,What is up?,alpha,The sky is.,1
c1,What is up?,bravo,Not much today.,2
c1,What is up?,delta,A direction it is.,3
c2,Who is there?,bravo,,4
c2,,alpha,It is me.,5
c2,,delta,Nobody at all.,6
"""


def case(id_, systems=SYSTEMS, **fields):
    candidates = [
        {"id": name, "content": f"Text {SYSTEMS.index(name)}", "source": {"type": "llm", "name": name}}
        for name in systems
    ]
    return {"id": id_, "content": "A question?", "candidates": candidates, **fields}


@pytest.fixture
def make(olga):
    def study(config, *items, kind="comparison", raters=(), **fields):
        return Study(olga, {"name": "S", "type": kind, "config": config, "items": items, **fields}, raters)

    return study


def items_of(study):
    return scenario_document(Scenario.objects.get(pk=study.id))["items"]


def pairs_of(study):
    return [tuple(one["source"]["name"] for one in item["candidates"]) for item in items_of(study)]


def add(study, *items):
    warnings = set()
    counts = import_items(Scenario.objects.get(pk=study.id), list(items), warnings).counts()
    return tuple(counts.values()), " ".join(sorted(warnings))


def test_a_case_becomes_pairs_once_and_a_finished_pair_stays(make):
    long = "x" * (limits.NAME_CHARACTERS - 1)
    cases = [case(f"{long}1"), case(f"{long}2", cluster="article"), case("two", ["gamma", "alpha"])]
    study = make({"pairs": "all"}, *cases, kind="communication_comparison")
    items = items_of(study)
    assert Counter(one.get("cluster") for one in items) == {f"{long}1": 6, "article": 6, None: 1}
    assert items[-1] == cases[-1]
    assert max(len(one["id"]) for one in items) == limits.NAME_CHARACTERS
    assert add(study, *cases)[0] == add(study, *items)[0] == (0, 0, 13)
    copy = study.call(study.owner, "POST", "/duplicate", {"items": True}).json()["id"]
    document = scenario_document(Scenario.objects.get(pk=copy))
    assert (document["items"], document["config"]["pairs"]) == (items, "all")


@pytest.mark.postgres
def test_later_imports_and_a_new_setting_only_add_pairs(make):
    cases = [case(f"c{number}") for number in range(6)]
    study = make({"pairs": "balanced", "pairs_per_case": 1}, *cases[:2])
    assert "too few pairs to connect" in add(study, *cases[:2])[1]
    assert add(study, *cases[2:4]) == ((2, 0, 0), "")
    assert add(study, *cases) == ((2, 0, 4), "")
    assert len({*map(frozenset, pairs_of(study))}) == 6
    reply = study.call(study.owner, "PATCH", "", {"config": {"pairs": {"baseline": "alpa"}}}).json()
    assert "The systems are: alpha, bravo, delta, gamma." in " ".join(reply["warnings"])
    study.change(config={"pairs": "all"})
    assert add(study, *cases)[0] == (30, 0, 6)


def test_a_baseline_must_be_there_and_its_cases_take_turns(make):
    study = make({"pairs": {"baseline": "alpha"}})
    with pytest.raises(InvalidInput, match=r"baseline “alpha”\. The systems are: bravo, delta, gamma"):
        add(study, case("c0", SYSTEMS[1:]))
    counts, warnings = add(study, case("c0", SYSTEMS[1:]), case("c1"), case("c2"), case("c3", ["alpha"]))
    assert counts == (6, 0, 0)
    assert "no output of the baseline: c0." in warnings
    assert "fewer than two outputs: c3." in warnings
    assert [one["cluster"] for one in items_of(study)] == ["c1", "c2"] * 3
    assert Counter(pair.index("alpha") for pair in pairs_of(study)) == {0: 3, 1: 3}


def test_a_ground_truth_goes_to_the_pairs_with_the_best_output(make):
    known = {"ground_truth": "delta", "explanation": "Short."}
    study = make({"pairs": "all"}, case("c1", **known), case("c2", check=True, **known))
    found = Counter(
        (one["cluster"], "delta" in pair, one.get("ground_truth"), one.get("explanation"), one.get("check"))
        for one, pair in zip(items_of(study), pairs_of(study), strict=True)
    )
    assert found == {
        ("c1", True, "delta", "Short.", None): 3,
        ("c1", False, None, None, None): 3,
        ("c2", True, "delta", "Short.", True): 3,
    }
    assert "names none of their outputs" in add(study, case("c3", ground_truth="omega"))[1]
    with pytest.raises(InvalidInput, match="must name the best of: alpha"):
        add(study, case("c4", ground_truth="omega", check=True))


def test_the_best_output_of_a_check_is_on_both_sides(make):
    study = make({"pairs": "all"}, *(case(f"c{n}", check=True, ground_truth="alpha") for n in range(4)))
    assert {pair.index("alpha") for pair in pairs_of(study)} == {0, 1}


def test_without_pairs_or_with_too_many_nothing_is_stored(make, monkeypatch):
    with pytest.raises(InvalidInput, match=r"exactly two candidates, but has 4.*config\.pairs"):
        make({}, case("c1"))
    monkeypatch.setattr(limits, "UNITS_PER_SCENARIO", 11)
    with pytest.raises(TooLarge, match="would give 12 pairs"):
        make({"pairs": "all"}, case("c1"), case("c2"))
    assert not Item.objects.exists()


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"pairs": "some"}, 'must be "all", "balanced" or'),
        ({"pairs": {"baseline": " "}}, 'must be "all", "balanced" or'),
        ({"pairs": "balanced"}, "pairs_per_case"),
        ({"pairs": "balanced", "pairs_per_case": 0}, "at least 1"),
    ],
)
def test_a_wrong_setting_is_refused(config, cause):
    with pytest.raises(InvalidInput, match=cause):
        Comparison(config)


@pytest.mark.parametrize("kind", ["comparison", "rating"])
def test_nothing_that_a_rater_gets_names_a_system_or_keeps_their_order(make, ana, kind):
    config = CONFIGS[kind] | ({"pairs": {"baseline": "alpha"}} if kind == "comparison" else {})
    study = make(config, *(case(f"c{number}", is_case=True) for number in range(4)), kind=kind, raters=[ana])
    sent = [study.get(ana), study.get(ana, "/queue"), study.open(ana), str(study.page(ana).content)]
    assert not any(name in json.dumps(sent) for name in SYSTEMS)
    orders = {}
    for item in items_of(study):
        assert not any(name in item["id"] for name in SYSTEMS)
        names = sorted(one["source"]["name"] for one in item.get("candidates", [item]))
        orders.setdefault(item["cluster"], []).append(names)
    assert len({*map(str, orders.values())}) > 2


@pytest.mark.parametrize("kind", CONFIGS)
def test_both_kinds_of_table_give_the_same_study(make, manage, write, kind):
    def read(table):
        study, file = make(CONFIGS[kind], kind=kind), write(table, "outputs.csv")
        assert "Empty outputs were left out of these cases: c2." in manage("import_items", study.id, file)[1]
        assert "0 new, 0 replaced" in manage("import_items", study.id, file)[0]
        return items_of(study)

    def essence(item):
        outputs = [(one["source"]["name"], one["content"]) for one in item.get("candidates", [item])]
        return item["id"], item.get("cluster"), item.get("reference", item)["content"], outputs

    wide, long = read(WIDE), read(LONG)
    assert [*map(essence, wide)] == [*map(essence, long)]
    clusters = {"rating": {"c1": 3, "c2": 2}, "ranking": {None: 2}, "comparison": {"c1": 3, "c2": 1}}
    assert Counter(one.get("cluster") for one in long) == clusters[kind]
    if kind == "rating":
        [item] = [one for one in long if one["content"] == "Not much today."]
        assert essence(item)[1:] == ("c1", "What is up?", [("bravo", "Not much today.")])
        assert item["metadata"] == {"seconds": "2"}


def test_a_table_of_two_systems_gets_even_sides_and_a_filled_cell_adds_its_pairs(make, manage, write):
    study = make({"pairs": "all"})
    rows = [f"c{number},Why {number}?,So it is.,So it goes." for number in range(4)]
    manage("import_items", study.id, write("\n".join(["id,prompt,alpha,bravo", *rows]), "two.csv"))
    assert Counter(pairs_of(study)) == {("alpha", "bravo"): 2, ("bravo", "alpha"): 2}
    three = write("\n".join(["id,prompt,alpha,bravo,delta", *(f"{row},It is not." for row in rows)]), "3.csv")
    assert "8 new, 0 replaced, 4 unchanged" in manage("import_items", study.id, three)[0]
    assert Counter(one["cluster"] for one in items_of(study)) == dict.fromkeys(["c0", "c1", "c2", "c3"], 3)


def test_rows_without_an_id_are_one_case_by_their_prompt_and_a_case_needs_an_output(make, manage, write):
    study = make({"pairs": "all"})
    rows = [f"{prompt},{name},By {name}." for prompt in ("Why?", "How?") for name in SYSTEMS[:3]]
    manage("import_items", study.id, write("\n".join(["prompt,model,response", *rows]), "rows.csv"))
    assert Counter(one["content"] for one in items_of(study)) == {"Why?": 3, "How?": 3}
    with pytest.raises(CommandError, match="Row 4, column alpha: the text is empty"):
        manage("import_items", study.id, write(f"{WIDE}c3,And this?,,,\n", "wide.csv"))


def test_a_table_may_list_one_system_after_the_other(make, manage, write, monkeypatch):
    monkeypatch.setattr("labeling.importing.readers.item_columns.SAMPLE_ROWS", 2)
    rows = [f"c{number},{name},By {name}." for name in SYSTEMS[:3] for number in range(3)]
    file = write("\n".join(["case,system,output", *rows]), "rows.csv")
    assert "9 new" in manage("import_items", make({"pairs": "all"}).id, file, "--dry-run")[0]


def test_a_misspelt_system_and_a_filler_get_a_warning(make, manage, write):
    table = LONG.replace("c2,,alpha", "c2,,Alpha").replace("Nobody at all.", "NA")
    warned = manage("import_items", make({"pairs": "all"}).id, write(table, "rows.csv"), "--dry-run")[1]
    assert "spell them alike: Alpha / alpha." in warned
    assert "Raters will see “NA”" in warned


def test_a_file_that_gave_candidates_without_sources_gives_them_again(make, manage, write):
    study, file = (
        make(CONFIGS["ranking"], kind="ranking"),
        write(LONG.replace("bravo,,", "bravo,Hi.,"), "a.csv"),
    )
    manage("import_items", study.id, file, "--map", "id=case", "--map", "metadata=system")
    assert "0 replaced, 2 unchanged" in manage("import_items", study.id, file, "--map", "id=case")[0]


def test_a_file_that_is_ordinary_items_too_is_read_as_cases_only_on_request(make, manage, write):
    assert items_of(make(CONFIGS["rating"], case("c1"), kind="rating")) == [
        {"id": "c1", "content": "A question?"}
    ]
    study = make({})
    file = write("id,prompt,model,response\nc1,Why?,alpha,So.\nc1,Why?,bravo,Thus.", "a.csv")
    assert "--map source=model" in manage("import_items", study.id, file)[1]
    assert items_of(study)[0]["metadata"] == {"model": ["alpha", "bravo"]}
    manage("import_items", study.id, file, "--map", "source=model")
    assert "1 unchanged" in manage("import_items", study.id, file)[0]
    assert pairs_of(study) == [("alpha", "bravo")]


def test_a_rating_of_outputs_takes_further_cases_without_being_told(make, manage, write):
    study = make(CONFIGS["rating"], kind="rating")
    table = (
        "id,prompt,response_a,response_b,model_a,model_b\nc1,Why?,So it is now.,So it goes on.,alpha,bravo"
    )
    assert "2 new" in manage("import_items", study.id, write(table, "a.csv"))[0]
    assert add(study, case("c2")) == ((4, 0, 0), "")


def test_a_rated_output_is_shown_with_its_case_and_reference(make):
    given = case(
        "c1", SYSTEMS[:2], is_case=True, reference="An answer.", ground_truth={"bravo": {"quality": 2}}
    )
    items = {one["source"]["name"]: one for one in items_of(make(CONFIGS["rating"], given, kind="rating"))}
    assert items["alpha"]["reference"] == {
        "label": {"en": "Input", "de": "Eingabe"},
        "content": "A question?\n\nReference:\nAn answer.",
    }
    assert (items["alpha"].get("ground_truth"), items["bravo"]["ground_truth"]) == (None, {"quality": 2})


def test_the_settings_page_turns_pairs_on_for_the_data_tab(make):
    study = make({}, case("two", SYSTEMS[:2]))
    browser, form = study.owner.browser(), "main form.roomy"
    fields = fields_of(study.page(study.owner, "settings/"), form) | {"pairs": "balanced"}
    assert "Enter how many pairs" in text_of(study.submit(study.owner, "settings/", **fields))
    asked = study.submit(study.owner, "settings/", **fields | {"pairs_per_case": 2})
    assert "The stored items and their votes stay" in text_of(asked)
    study.submit(study.owner, "settings/", **fields_of(asked, form))
    upload = {"file": SimpleUploadedFile("outputs.csv", LONG.encode())}
    preview = browser.post(f"/scenarios/{study.id}/data/", upload, follow=True)
    assert "3 items" in text_of(preview)
    browser.post(preview.request["PATH_INFO"], fields_of(preview, form) | {"import": ""}, follow=True)
    assert Counter(one.get("cluster") for one in items_of(study)) == {None: 1, "c1": 2, "c2": 1}
