"""Whether this version may use the database as it is, and the copy that is kept before it is changed."""

import sqlite3
from contextlib import closing
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from llars import schema

# What migrating fills, and what a visitor without an account leaves behind.
APPS_WITHOUT_DATA = ("contenttypes", "sessions", "axes")
TABLES_WITHOUT_DATA = ("auth_permission", "accounts_tally")


def ensure_ready() -> None:
    """Sets up an empty database. One that holds data is only ever migrated on request."""
    check_is_not_newer()
    if not schema.applied_migrations():
        call_command("migrate", verbosity=0)
    elif is_behind():
        raise ImproperlyConfigured("The database is from an earlier version. Run `migrate` or `serve` first.")


def is_behind() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def check_is_not_newer() -> None:
    if unknown := schema.unknown_among(schema.applied_migrations()):
        raise ImproperlyConfigured(
            f"The database is from a newer version of LLARS (it has the migration {unknown[0]}). "
            "Install that version again, or restore an earlier backup into an empty installation."
        )


def holds_data(tables: schema.Tables) -> bool:
    return any(
        model._base_manager.exists()
        for name, model in tables.items()
        if model._meta.app_label not in APPS_WITHOUT_DATA and name not in TABLES_WITHOUT_DATA
    )


def copy_sqlite() -> Path:
    """Beside the database, and with what its write-ahead log holds."""
    original = Path(connection.settings_dict["NAME"])
    path = original.with_stem(f"{original.stem}-before-{timezone.now():%Y%m%d-%H%M%S}")
    draft = path.with_suffix(".partial")
    connection.ensure_connection()
    try:
        draft.touch(mode=0o600)
        with closing(sqlite3.connect(draft)) as copy:
            connection.connection.backup(copy)
        return draft.replace(path)
    except (OSError, sqlite3.Error) as error:
        draft.unlink(missing_ok=True)
        raise ImproperlyConfigured(
            f"Cannot copy the database to {path} ({error}), so it was not migrated."
        ) from error
