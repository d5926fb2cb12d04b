"""paidonce as `paidonce dev` runs it, with its default settings."""

import itertools
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
from confluent_kafka import Consumer, TopicPartition
from psycopg import Connection, connect

from lab.bench import payloads, sender
from lab.bench.contender import Contender, cpu_seconds, family
from paidonce.dev.stack import Stack
from schemas import money
from schemas.notices import Notice
from schemas.settings import Settings
from services.orders.imports import MOST_ROWS
from store import balances
from store.database import Database
from transport.clients import reader_config
from transport.producer import LoopProducer
from transport.topics import NOTICES, Cluster, topic_name

ROLES = ("ingress", "process", "relay", "api")
WALLETS = 10_000

_CONFIG = f"""\
mode = "test"
[sources.shop]
provider = "stripe"
secrets = ["{payloads.SECRET}"]
live_from = {payloads.LIVE_FROM.isoformat()}
"""


def new_stack(folder: Path) -> Stack:
    folder.mkdir(exist_ok=True)
    (folder / "paidonce.toml").write_text(_CONFIG)
    stack = Stack(folder)
    stack.postgres.options |= {"shared_buffers": "1GB", "max_wal_size": "8GB"}  # For the peers too.
    return stack


def register(connection: Connection[Any], numbers: range, one_account: bool) -> None:
    connection.execute(
        "INSERT INTO paidonce.orders (id, amount, currency, account) "
        "SELECT 'order-' || n, %s, 'USD', 'wallet:' || mod(n, %s) "
        "FROM generate_series(%s::int, %s) n",
        [
            money.from_minor(payloads.CENTS, "USD"),
            1 if one_account else WALLETS,
            numbers.start,
            numbers.stop - 1,
        ],
    )


def cents_in_wallets(connection: Connection[Any]) -> int:
    total = "SELECT coalesce(sum(amount), 0) FROM paidonce.entries WHERE credit LIKE 'wallet:%'"
    return money.to_minor(int(connection.execute(total).fetchall()[0][0]), "USD")


class Roles(Contender):
    """paidonce's roles, whoever started them."""

    name = "paidonce"

    def __init__(self, settings: Settings, port: int) -> None:
        self.port = port
        self._connection = Database(settings).connect(autocommit=True)
        self._cluster = Cluster(settings.kafka)
        self._partitions = range(settings.kafka.partitions)

    def prepare(self, numbers: range, one_account: bool) -> None:
        register(self._connection, numbers, one_account)

    def is_done(self) -> bool:
        stored = sum(self._cluster.offsets(NOTICES, self._partitions, end=True).values())
        applied, waiting = self._connection.execute(
            "SELECT sum(next_offset), (SELECT min(id) FROM paidonce.outbox) FROM paidonce.positions"
        ).fetchall()[0]
        return bool(applied == stored) and waiting is None

    def cents(self) -> int:
        return cents_in_wallets(self._connection)


class Paidonce(Roles):
    def __init__(self, stack: Stack) -> None:
        super().__init__(stack.settings, stack.port)
        self.stack = stack
        self._orders = itertools.count()

    def processes(self) -> dict[str, int]:
        return {name: self.stack.services[name].pid for name in (*ROLES[:3], "kafka", "postgres")}

    def come_to_rest(self) -> None:
        """After a bulk load, do now what Postgres would otherwise do during the next burst."""
        balances.sum_up(Database(self.stack.settings))
        self._connection.execute("VACUUM (ANALYZE) paidonce.inbox, paidonce.payments")
        self._connection.execute("VACUUM (ANALYZE) paidonce.orders, paidonce.entries")
        with connect(self.stack.postgres.admin_url) as admin:
            admin.execute("CHECKPOINT")

    def bytes_per_payment(self) -> dict[str, float]:
        self._connection.execute("VACUUM paidonce.outbox")  # It is empty, and its room is reused.
        tables = "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables"
        logs = (self.stack.kafka.folder / "data").glob("paidonce.*/*.log")
        return {
            "Postgres": int(self._connection.execute(tables).fetchall()[0][0]) / self.paid,
            "Kafka": sum(log.stat().st_size for log in logs) / self.paid,
        }

    def idle_percent(self, seconds: float = 10) -> dict[str, float]:
        processes = {name: service.pid for name, service in self.stack.services.items()}
        before = cpu_seconds(processes)
        time.sleep(seconds)
        return {n: 100 * (cpu - before[n]) / seconds for n, cpu in cpu_seconds(processes).items()}

    def lone_webhook_ms(self, count: int = 50) -> tuple[float, float]:
        """The median times to the answer, and to a `read_committed` subscriber."""
        kafka = self.stack.settings.kafka
        subscriber = Consumer(
            reader_config(kafka, isolation_level="read_committed") | {"enable.partition.eof": False}
        )
        ends = self._cluster.offsets("accounts", self._partitions, end=True)
        subscriber.assign([TopicPartition(topic_name(kafka, "accounts"), *e) for e in ends.items()])
        answers, arrivals = [], []
        for number in self.next_payments(count):
            request = payloads.request(self.path, number)
            time.sleep(0.25)
            began = time.perf_counter()
            answers += sender.send(self.port, [request], 1)
            event = subscriber.poll(30)
            arrivals.append(time.perf_counter() - began)
            assert event and payloads.payment_id(number).encode() in (event.value() or b"")
        subscriber.close()
        return 1e3 * statistics.median(answers), 1e3 * statistics.median(arrivals)

    def orders_per_second(self, count: int, connections: int) -> float:
        terms = b'{"amount": "19.99", "currency": "USD"}'
        head = (
            "PUT /v1/orders/api-{} HTTP/1.1\r\nHost: 127.0.0.1\r\n"
            f"Authorization: Bearer {self.stack.api_token}\r\nContent-Length: {len(terms)}\r\n\r\n"
        )
        requests = [head.format(next(self._orders)).encode() + terms for _ in range(count)]
        began = time.perf_counter()
        sender.send(self.port + 1, requests, connections)
        return count / (time.perf_counter() - began)

    def import_megabytes(self) -> float:
        """The peak memory of `paidonce orders import`, with the largest file that it takes."""
        file = self.stack.directory / "orders.csv"
        rows = (f"imported-{n},19.99,USD,wallet:{n}\n" for n in range(MOST_ROWS))
        file.write_text("id,amount,currency,account\n" + "".join(rows), encoding="utf-8")
        command = [sys.executable, "-m", "paidonce", "orders", "import", str(file), "--json"]
        peak = 0
        with psutil.Popen(command, cwd=file.parent, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                peak = max(peak, process.memory_info().rss)
                time.sleep(0.05)
        if process.returncode:
            raise RuntimeError("the import of orders failed")
        return peak / 1e6

    async def store_backlog(self, count: int) -> None:
        """Straight into Kafka, as the ingress would put it there."""
        producer, numbers = LoopProducer(self.stack.settings), self.next_payments(count)
        for start in range(0, count, 5000):
            now, stored = time.time_ns() // 1000, []
            for number in numbers[start : start + 5000]:
                body = payloads.body(number)
                notice = Notice("shop", now, body, f"Stripe-Signature: {payloads.signature(body)}")
                stored.append(producer.store(payloads.payment_id(number), notice))
            assert all([await acknowledged for acknowledged in stored])

    @contextmanager
    def one_transaction_per_webhook(self) -> Iterator[None]:
        processor = self.stack.services["process"]
        self.stack.stop("process")
        command = [sys.executable, "-m", "lab.bench.unbatched", "--dir", str(self.stack.directory)]
        processor.spawn(command)
        yield
        processor.stop()
        self.stack.start("process")

    @contextmanager
    def peak_megabytes(self) -> Iterator[dict[str, float]]:
        """Resident memory, summed over each role's processes, and sampled every second."""
        peaks, ended = dict.fromkeys(ROLES, 0.0), threading.Event()

        def sample() -> None:
            while not ended.wait(1):
                for role in ROLES:
                    process = self.stack.services[role].process  # None while it is stopped.
                    with suppress(psutil.Error):
                        members = family(process.pid) if process else []
                        peaks[role] = max(
                            peaks[role], sum(p.memory_info().rss for p in members) / 1e6
                        )

        threading.Thread(target=sample, daemon=True).start()
        try:
            yield peaks
        finally:
            ended.set()
