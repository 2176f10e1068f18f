"""People never see a model's answer in a sample, and nobody is waited for in the corpus."""

import pytest

from labeling.models import Item, Phase, Unit
from labeling.segmentation.review import losses_with
from tests import of_each_type, studies
from tests.conftest import Study
from tests.evaluation.helpers import docket, tab, texts, votes, words


def put_into(study, **places_by_purpose):
    """Chooses the phases' items, which a draw would leave to chance."""
    phases = {}
    for position, (purpose, places) in enumerate(places_by_purpose.items()):
        phases[purpose] = Phase.objects.create(
            scenario_id=study.id,
            position=position,
            name=purpose,
            purpose=purpose,
            size=len(places),
            seed=1 if purpose in Phase.DRAWN else None,
            state="locked" if purpose == "corpus" else "open",
            copilot=purpose == "work",
        )
        Item.objects.filter(pk__in=[study.items[at] for at in places]).update(phase=phases[purpose])
    return phases


@pytest.fixture
def sampled(imported):
    study = imported(texts(7), votes(a="QQQQQ..", b="RRRQ...", gpt="AAAAAAA"))
    study.phases = put_into(study, work=[0], development=[1], test=[2, 3], corpus=[4, 5, 6])
    return study


def cases(page):
    return {words(one.h3): words(one.select_one(".sides")) for one in page.select(".case")}


def test_no_page_with_single_units_shows_a_models_answer_in_a_sample(sampled):
    rows = "&".join(f"row={sampled.units(item)[0] * 100}" for item in range(3))
    ids = dict(sampled.phases["work"].scenario.raters.values_list("name", "pk"))
    pair = f"a={ids['a']}&b={ids['gpt']}&x=0&y=2"
    for path, listed in (
        (f"adjudicate/rows/?{rows}&raters=all", ["i0", "i1", "i2"]),
        (f"adjudicate/rows/?{rows}&raters=llm&versions=all", ["i0", "i1", "i2"]),
        # Listing i3, on which the people agree, would tell that the model does not.
        ("disputes/?raters=all", ["i0", "i1", "i2", "i4"]),
        ("disputes/?raters=all&x=2", ["i0", "i4"]),
        (f"units/?{pair}", ["i0", "i4"]),
    ):
        page = tab(sampled, path)
        assert sorted(cases(page)) == listed, path
        assert {id_ for id_, sides in cases(page).items() if "Advice" in sides} == {"i0", "i4"} & {*listed}
        assert "samples are hidden here" in words(page)
    assert tab(sampled, "adjudicate/").select("[name=raters]")
    assert not tab(sampled, f"adjudicate/?raters=all&phase={sampled.phases['test'].pk}").select(
        "[name=raters]"
    )
    form = tab(sampled, f"units/{sampled.units(1)[0]}/example/")
    assert words(form.optgroup) == "Question Reflection"


@pytest.mark.postgres
def test_the_gold_set_waits_for_nobody_in_the_corpus_and_keeps_what_people_decided_there(sampled, ana):
    def counts():
        return {key: n for key, n in sampled.get(sampled.owner, "/gold")["results"][0]["units"].items() if n}

    assert (counts(), docket(sampled)) == ({"open": 3, "unanimous": 1, "single": 1}, [0, 1, 2])
    sampled.join(ana)
    assert counts() == {"waiting": 4, "single": 1}
    assert [one["units"] for one in sampled.get(sampled.owner, "/gold/waiting")["results"]] == [4]
    sampled.call(sampled.owner, "PUT", f"/units/{sampled.units(5)[0]}/gold", {"value": "R"})
    assert [(row["item_id"], row["value"]) for row in sampled.rows("gold")] == [("i4", "Q"), ("i5", "R")]


def test_candidates_in_the_corpus_are_no_rows_of_the_gold_set(olga, ana):
    study = Study(olga, of_each_type.CASES["ranking"].document, [ana])
    phases = put_into(study, test=[1], corpus=[0, 2])
    everywhere, in_corpus = (
        study.get(olga, f"/gold?phase={phase}")["results"][0]["units"] for phase in ("", phases["corpus"].pk)
    )
    assert everywhere["waiting"] == Item.objects.get(pk=study.items[1]).candidates.count()
    assert not any(in_corpus.values())
    assert "Only models label the corpus" in words(tab(study, f"gold/?phase={phases['corpus'].pk}"))


def test_units_of_the_test_sample_and_the_corpus_cannot_become_examples(sampled):
    offered = {
        words(one.h3) for one in tab(sampled, "disputes/?raters=all").select(".case:has([data-example])")
    }
    assert offered == {"i0", "i1"}
    for item, status in ((1, 200), (2, 409), (5, 409)):
        path = f"units/{sampled.units(item)[0]}/example"
        assert sampled.call(sampled.owner, "POST", f"/{path}", {"label": "Q"}).status_code == status
        fields = {"label": "Q", "kind": "example", "text": f"Text {item}"}
        assert sampled.submit(sampled.owner, f"evaluation/{path}/", **fields).status_code == status
    assert sampled.get(sampled.owner)["config"]["labels"][0]["examples"] == ["Text 1"]


def test_stored_suggestions_and_votes_of_a_model_stay_hidden_after_the_draw(make_study, add_model, ana, olga):
    add_model()
    config = {"copilot": {"enabled": True, "model": "gpt", "hidden_control_ratio": 0}}
    study = make_study(studies.second_conversation(), config=config, llm_assessors=["gpt"])
    study.run()
    blocks = f"conversations/?raters=all&item={study.items[0]}"
    assert study.open(ana)["units"][0]["suggestion"]
    assert "gpt" in words(tab(study, blocks).select_one("#sequence"))
    put_into(study, test=[0])
    assert [unit["suggestion"] for unit in study.open(ana)["units"]] == [None, None]
    assert "gpt" not in words(tab(study, blocks).select_one("#sequence"))
    losses = losses_with(Item.objects.get().scenario, Unit.objects.filter(pk=study.units()[0]))
    assert losses.votes == ["gpt on “Hello.”: hidden in a sample"]
