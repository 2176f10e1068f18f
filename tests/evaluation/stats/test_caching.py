from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from threading import Barrier

from evaluation.stats.caching import cached_property


def test_two_instances_compute_at_the_same_time_and_each_only_once():
    both = Barrier(2, timeout=10)

    @dataclass(frozen=True)
    class Slow:
        @cached_property
        def turn(self):
            return both.wait()

    studies = [Slow(), Slow()]
    with ThreadPoolExecutor(2) as pool:
        turns = list(pool.map(lambda study: study.turn, studies))
    assert sorted(turns) == [0, 1]
    assert [study.turn for study in studies] == turns
