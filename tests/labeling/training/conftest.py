import pytest

from tests.conftest import Study


@pytest.fixture
def study_of(olga, ana, ben):
    return lambda document: Study(olga, document, [ana, ben])
