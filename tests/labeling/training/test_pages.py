"""What the home page, the Overview and the Data tab say about a training."""

from labeling.models import Phase, Rater, Trainee, Vote
from tests.labeling.training.studies import MAIN, TRAINING, texts
from tests.pages import fields_of, soup, text_of, texts_of


def card_of(person):
    return text_of(person.browser().get("/"), ".scenario")


def test_a_card_and_the_overview_say_where_a_rater_stands(study_of, olga, ana):
    study = study_of(texts())
    assert "A training comes first." in card_of(ana)
    for words in ("can try again", "waiting for a manager"):
        study.call(ana, "POST", f"/phases/{Phase.objects.get(name='Training').pk}/retry")
        for item in (0, 1):
            study.label(ana, ["R"], item)
        assert words in card_of(ana)
    assert "Open the Raters page" in texts_of(study.page(olga), "#phases .notice a")
    study.call(olga, "POST", f"/raters/{Rater.objects.get(user=ana.user).pk}/let-through")
    assert "training" not in card_of(ana)
    assert texts_of(study.page(olga), ".phases a") == ["Let through: 1", "Yet to pass: 1"]


def test_an_excluded_persons_card_counts_what_their_list_does(study_of, ana):
    study = study_of(texts())
    for item in range(4):
        study.label(ana, ["Q"], item)
    # As after a refresher was added, the training hides her later work again.
    Trainee.objects.all().delete()
    Vote.objects.filter(unit__item=study.items[0]).delete()
    Rater.objects.filter(user=ana.user).update(is_excluded=True, exclusion_reason="Guessed")
    assert text_of(ana.browser().get("/"), ".progress") == text_of(study.page(ana, "label/"), ".progress")


def test_the_overview_leads_to_the_missing_answers_and_back(study_of, olga):
    study = study_of(texts(known=1, phases=[TRAINING | {"state": "locked"}, MAIN]))
    address = soup(study.page(olga)).select_one("#phases .notice a")["href"]
    assert address.endswith(f"known-answers/?item={study.items[1]}")
    typed = fields_of(olga.browser().get(address), ".known-answers")
    typed |= {f"truth-{study.units(1)[0]}-0": "Q", "next": ""}
    overview = olga.browser().post(address, typed, follow=True)
    assert texts_of(overview, "#phases button.primary") == ["Open"]


def test_a_plain_studys_data_tab_has_nothing_on_known_answers(study_of, olga):
    study = study_of(texts(known=0, phases=[]))
    words = text_of(study.page(olga, "data/"))
    assert "Known answers" not in words and "checks" not in words
    study.change(checks={"every": 2})
    assert {"Known answers", "Use as checks"} <= set(texts_of(study.page(olga, "data/"), "button"))
