import pytest

from tests.of_each_type import vote
from tests.pages import fields_of, text_of

WARNING = "This change alters the prompt of “gpt”, so it needs a new run."


@pytest.fixture
def study(add_model, make_study):
    add_model()
    config = {"copilot": {"enabled": True, "model": "gpt"}}
    phases = [{"name": "first", "size": 1}, {"name": "second", "state": "locked"}]
    return make_study(config=config, llm_assessors=["gpt"], instructions="Read.", phases=phases)


@pytest.mark.parametrize(
    ("page", "action", "change"),
    [
        ("/scenarios/{}/settings/", "", {"instructions": "Read!"}),
        ("/scenarios/{}/models/prompt/", "", {"codebook": "More", "save": ""}),
        ("/scenarios/{}/models/", "copilot/", {"second_choice": "on"}),
        ("/admin/scenarios/scenario/{}/change/", "", {"instructions": "Read!"}),
    ],
)
def test_a_change_that_outdates_a_run_is_saved_only_after_a_warning(study, olga, page, action, change):
    study.run()
    browser, page, form = olga.browser(), page.format(study.id), "form.guarded, #content-main form"
    typed = fields_of(browser.get(page), form) | change
    for _double_click in range(2):
        asked = browser.post(page + action, typed)
        assert WARNING in text_of(asked, "body")
        assert "leave them out" in asked.text and "raters get no new suggestions" in asked.text
        assert len(study.rows()) == 9
    assert browser.post(page + action, fields_of(asked, form) | {"save": ""}).status_code == 302
    assert (study.rows(), len(study.rows(query="versions=all"))) == ([], 9)
    for path in ("", "settings/", "models/"):
        assert "no answers yet for gpt (v2)" in text_of(study.page(olga, path), "#new-run")
        assert f'href="/scenarios/{study.id}/models/start/"' in study.page(olga, path).text
    study.run()
    assert text_of(study.page(olga, "settings/"), "#new-run") == ""


def test_nothing_is_asked_before_a_run_or_for_a_change_that_no_prompt_shows(study, olga):
    def save(**change):
        return study.submit(
            olga, "settings/", **fields_of(study.page(olga, "settings/"), "form.guarded") | change
        )

    assert "Saved." in save(instructions="Before the run").text
    study.run()
    assert "Saved." in save(name="Renamed").text
    assert len(study.rows()) == 9


@pytest.mark.postgres
def test_the_api_saves_and_warns(study, olga):
    study.run()
    [warning] = study.call(olga, "PATCH", "", {"instructions": "Read!"}).json()["warnings"]
    assert warning.startswith(WARNING)


def test_a_phase_says_that_its_co_pilot_has_no_suggestions(study, olga):
    study.run()
    assert "no suggestion" not in text_of(study.page(olga), "#phases")
    study.change(instructions="Read!")
    assert "no suggestions for 3 units" in text_of(study.page(olga), "#phases li:last-child")
    second = study.get(olga, "/phases")["results"][1]["id"]
    opened = study.submit(olga, f"phases/{second}/state/", state="open")
    assert "Raters get no suggestions for 3 units of “second” until you start the LLM run." in text_of(
        opened, "body"
    )


def test_an_empty_control_group_is_not_saved_as_zero(study, olga):
    form = fields_of(study.page(olga, "models/"), "form.guarded")
    study.submit(olga, "models/copilot/", **form | {"control_percent": "25"})
    page = study.submit(
        olga,
        "models/copilot/",
        **fields_of(study.page(olga, "models/"), "form.guarded") | {"control_percent": ""},
    )
    assert "For no control group, enter 0." in text_of(page, ".errorlist")
    assert study.get(olga)["config"]["copilot"]["hidden_control_ratio"] == 0.25


def test_a_control_group_that_was_locked_meanwhile_is_not_called_saved(study, olga, ana):
    stale = fields_of(study.page(olga, "models/"), "form.guarded")
    study.run()
    vote(study, ana, "Q")
    page = study.submit(olga, "models/copilot/", **stale | {"control_percent": "40"})
    assert "in percent: Your entry was not saved" in text_of(page, "body")
    assert "Saved." not in page.text
    assert "Saved." in study.submit(olga, "models/copilot/", **stale).text


@pytest.mark.postgres
def test_the_admin_counts_the_votes_of_people_and_of_models_separately(study, olga):
    study.run()
    page = olga.browser().get("/admin/scenarios/scenario/")
    assert text_of(page, ".field-progress").startswith("0 / ")
    assert text_of(page, ".field-progress_of_models") == "9 / 9"
