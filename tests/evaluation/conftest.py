import pytest

from tests.conftest import Study


@pytest.fixture
def imported(olga, manage, write):
    """A study from a document and the rows of a votes table."""

    def make(document, rows):
        study = Study(olga, document, [])
        manage("import_votes", study.id, write(rows, "votes.json"))
        return study

    return make
