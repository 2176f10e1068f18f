"""The entry point of `llars COMMAND` and `python manage.py COMMAND`."""

import gc
import io
import os
import sys

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands
from django.db import OperationalError

from scenarios.disk import DISK_FULL_IN_A_COMMAND, is_disk_full

OWN_APPS = ("llars", "scenarios", "labeling", "copilot", "evaluation")
# These commands check the state of the database themselves.
LOOK_FOR_THEMSELVES = ("serve", "migrate", "backup", "restore")


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "llars.settings")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # An export must be the same file in every locale.
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")
    try:
        django.setup()
        if _needs_the_database(sys.argv[1:]):
            from llars.database import ensure_ready

            ensure_ready()
        execute_from_command_line(sys.argv)
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    except BrokenPipeError:
        pass  # The program that reads our output, such as `head`, has closed the pipe.
    except Exception as error:
        if is_disk_full(error):
            sys.exit(DISK_FULL_IN_A_COMMAND)
        if isinstance(error, OperationalError):
            sys.exit(f"The database cannot be used: {error}")
        raise
    finally:
        _drop_unwritable_output()
        # Python would otherwise spend a seventh of a short command's time collecting garbage as it exits.
        gc.freeze()


def _drop_unwritable_output() -> None:
    """Keeps Python from reporting the failed write once more when it exits."""
    try:
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if is_disk_full(error) and error.__context__ is None:
            sys.exit(DISK_FULL_IN_A_COMMAND)


def _needs_the_database(arguments: list[str]) -> bool:
    if not arguments or arguments[0] in LOOK_FOR_THEMSELVES or {"-h", "--help"} & set(arguments):
        return False
    return get_commands().get(arguments[0], "").split(".")[0] in OWN_APPS
