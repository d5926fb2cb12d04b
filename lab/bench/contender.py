"""One thing to measure, and how one burst is measured."""

import itertools
import random
import statistics
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass

import psutil

from lab.bench import payloads, sender

_DONE_SECONDS = 600


@dataclass(frozen=True)
class Burst:
    rate: float
    """Deliveries a second, from the first request until all are done."""
    p50_ms: float
    p99_ms: float
    cpu_us: dict[str, float]
    """Per delivery, by process."""


class Contender(ABC):
    name: str
    port: int
    path = "/webhooks/shop"
    paid = 0
    """How many payments it has been sent."""

    def prepare(self, numbers: range, one_account: bool) -> None:  # noqa: B027
        """Register the orders, where it has any. This is not timed."""

    def is_done(self) -> bool:
        """Asked after the last answer. A handler that answers after its commit is done by then."""
        return True

    @abstractmethod
    def cents(self) -> int:
        """The sum that it has stored."""

    @abstractmethod
    def processes(self) -> dict[str, int]: ...

    def wait_until_done(self) -> None:
        deadline = time.monotonic() + _DONE_SECONDS
        while not self.is_done():
            if time.monotonic() > deadline:
                raise RuntimeError(f"{self.name} did not catch up")
            time.sleep(0.02)

    def check_balance(self) -> None:
        if self.cents() != self.paid * payloads.CENTS:
            raise RuntimeError(f"{self.name} holds {self.cents()} cents for {self.paid} payments")

    def next_payments(self, count: int, one_account: bool = False) -> range:
        numbers = range(self.paid, self.paid + count)
        self.paid += count
        self.prepare(numbers, one_account)
        return numbers

    def burst(
        self, deliveries: int, connections: int, *, copies: int = 1, one_account: bool = False
    ) -> Burst:
        numbers = self.next_payments(deliveries // copies, one_account)
        requests = [payloads.request(self.path, number) for number in numbers] * copies
        if copies > 1:
            random.Random(1).shuffle(requests)
        processes = self.processes()
        cpu_before, own_before = cpu_seconds(processes), time.process_time()
        began = time.perf_counter()
        times = sender.send(self.port, requests, connections)
        self.wait_until_done()
        seconds = time.perf_counter() - began
        used = {name: cpu - cpu_before[name] for name, cpu in cpu_seconds(processes).items()}
        used["sender"] = time.process_time() - own_before
        self.check_balance()
        percentiles = statistics.quantiles(times, n=100)
        cpu_us = {name: 1e6 * cpu / len(requests) for name, cpu in used.items()}
        return Burst(len(requests) / seconds, 1e3 * percentiles[49], 1e3 * percentiles[98], cpu_us)


def family(pid: int) -> list[psutil.Process]:
    parent = psutil.Process(pid)
    return [parent, *parent.children(recursive=True)]


def cpu_seconds(processes: dict[str, int]) -> dict[str, float]:
    used = dict.fromkeys(processes, 0.0)
    for name, pid in processes.items():
        for process in family(pid):
            with suppress(psutil.NoSuchProcess):
                used[name] += sum(itertools.islice(process.cpu_times(), 4))
    return used
