"""A pytest plugin for the run on PostgreSQL: it leaves out the tests that have no database to differ by."""

FIXTURES = {"db", "transactional_db", "site"}


def pytest_ignore_collect(collection_path):
    return collection_path.parts[-2:] == ("tests", "browser") or None


def has_a_database(item):
    return bool(FIXTURES.intersection(item.fixturenames) or item.get_closest_marker("django_db")) or hasattr(
        item.module, "Site"
    )


def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if not has_a_database(item)])
    items[:] = filter(has_a_database, items)
