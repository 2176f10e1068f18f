"""The small chart of a rater's trend beside the team's. All charts of a page share their vertical axis."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from evaluation.stats.trends import RUN, Run, joined

WIDTH, HEIGHT, MARGIN = 132, 44, 4
MOST_POINTS, MOST_DOTS = 30, 12
# A shorter last run would mostly show noise, so it is drawn as a part of the run before it.
SHORTEST_LAST_RUN = 50


class Point(NamedTuple):
    x: str
    y: str
    is_partial: bool


class Chart(NamedTuple):
    runs: list[Run]
    own: list[Point]
    team: list[Point]

    @property
    def dots(self) -> list[Point]:
        return self.own if len(self.own) <= MOST_DOTS else []


def drawn_runs(trend: list[Run]) -> list[Run]:
    if len(trend) > 1 and trend[-1].decisions < SHORTEST_LAST_RUN:
        trend = [*trend[:-2], joined(trend[-2:])]
    step = max(1, math.ceil(len(trend) / MOST_POINTS))
    runs = (joined(trend[start : start + step]) for start in range(0, len(trend), step))
    return [run for run in runs if run.own is not None]


def largest_in(trends: Iterable[list[Run]]) -> float:
    return max((max(run.own or 0, run.team or 0) for one in trends for run in drawn_runs(one)), default=0)


def chart_of(trend: list[Run], bottom: float, top: float) -> Chart | None:
    if not (runs := drawn_runs(trend)):
        return None

    def point(share: float, value: float, run: Run) -> Point:
        x = MARGIN + share * (WIDTH - 2 * MARGIN)
        y = MARGIN + (top - value) / (top - bottom) * (HEIGHT - 2 * MARGIN)
        return Point(f"{x:.1f}", f"{y:.1f}", run.decisions < RUN)

    places = [(at / (len(runs) - 1), run) for at, run in enumerate(runs)] if runs[1:] else [(0.5, runs[0])]
    # A single point of the team's would not show as a line.
    of_team = places if runs[1:] else [(0.3, runs[0]), (0.7, runs[0])]
    return Chart(
        runs,
        [point(share, run.own, run) for share, run in places if run.own is not None],
        [point(share, run.team, run) for share, run in of_team if run.team is not None],
    )
