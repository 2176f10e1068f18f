"""The options that the commands share: which votes they cover, and where they write."""

from argparse import ArgumentParser
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

from copilot.models.exposures import Arm
from evaluation.selection import Excluded, RaterKinds, Selection


def add_selection(parser: ArgumentParser, default_raters: RaterKinds) -> None:
    parser.add_argument(
        "--raters",
        choices=get_args(RaterKinds),
        default=default_raters,
        help="whose votes to include (default: %(default)s)",
    )
    parser.add_argument(
        "--copilot",
        choices=Arm.values,
        help="only the votes made with a suggestion visible (shown) or in the control group (control)",
    )
    parser.add_argument("--phase", type=int, metavar="ID", help="only the items of this phase")
    parser.add_argument(
        "--versions",
        choices=["current", "all"],
        default="current",
        help="which prompt versions of the models to include (default: %(default)s)",
    )
    add_counting(parser)


def add_counting(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--depth", type=int, metavar="N", help="count each label as its group N levels from the top"
    )
    parser.add_argument(
        "--merges",
        choices=["apply", "ignore"],
        default="apply",
        help="whether a merged label is counted as its target (default: %(default)s)",
    )
    parser.add_argument(
        "--excluded",
        choices=get_args(Excluded),
        default="exclude",
        help="whether excluded raters count (default: %(default)s)",
    )


def add_output(parser: ArgumentParser) -> None:
    parser.add_argument("--pseudonyms", action="store_true", help="replace people's names with pseudonyms")
    parser.add_argument(
        "--output", type=Path, metavar="FILE", help="the file to write (default: standard output)"
    )


def selected(options: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the options that are fields of a `Selection`."""
    return {name: options[name] for name in Selection.model_fields if options.get(name) is not None}
