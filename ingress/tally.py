"""Counts each worker's answers, for the console and the metrics."""

import time
from bisect import bisect_left
from collections import Counter

import msgspec

from schemas.tallies import LATENCY_BOUNDS_SECONDS, Tally


class Counts:
    """Its size is bounded by the configured sources, whatever strangers send."""

    def __init__(self) -> None:
        self.answers: Counter[tuple[str, str]] = Counter()
        self._latencies = [0] * (len(LATENCY_BOUNDS_SECONDS) + 1)
        self._seconds = 0.0

    def stored(self, source: str, seconds: float) -> None:
        self.answers[source, "stored"] += 1
        self._latencies[bisect_left(LATENCY_BOUNDS_SECONDS, seconds)] += 1
        self._seconds += seconds

    def report(self) -> bytes:
        answers = [(source, outcome, count) for (source, outcome), count in self.answers.items()]
        tally = Tally(time.time_ns() // 1000, answers, self._latencies, self._seconds)
        return msgspec.json.encode(tally)
