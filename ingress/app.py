"""The webhook port: bound the request, verify it, seal it, and answer once Kafka has it."""

import asyncio
import logging
import time
from typing import Any

from confluent_kafka import KafkaException
from granian.rsgi import HTTPProtocol, Scope

from ingress.bodies import BodyReader, NoBody
from ingress.fetching import Fetches, Unavailable
from ingress.tally import Counts, Reporter
from providers import sources_of
from providers.base import Fetcher, NotFetched, Refused, Request, Verifier
from schemas.errors import Problem
from schemas.notices import Notice
from schemas.settings import Settings
from transport.producer import LoopProducer
from transport.topics import NOTICES, Cluster, KafkaUnavailable, topic_name

log = logging.getLogger("paidonce.ingress")

_SIMULATED = "paidonce-made-up"
_HEADERS = [("content-type", "text/plain; charset=utf-8")]
_CHECK_SECONDS = 2


class Ingress:
    """The application, of which each worker process has one.

    It speaks granian's own interface, RSGI, which costs a fifth less for each webhook than ASGI.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        sources = sources_of(settings)
        self._routes = {
            f"/webhooks/{name}{slash}": provider
            for name, provider in sources.items()
            for slash in ("", "/")
        }
        self._fetches = {
            name: Fetches(provider)
            for name, provider in sources.items()
            if isinstance(provider, Fetcher)
        }
        self._bodies = BodyReader()
        self._counts = Counts()
        self._topic_id: str | None = None
        self._topic_is_safe = False
        self._ready = False

    async def __rsgi__(self, scope: Scope, exchange: HTTPProtocol) -> None:
        provider = self._routes.get(scope.path)
        if provider and scope.method == "POST":
            status, body = await self._accept(provider, scope, exchange)
        else:
            status, body = self._other(scope.path, provider)
        exchange.response_bytes(status, _HEADERS, body)

    async def _accept(
        self, provider: Verifier[Any], scope: Scope, exchange: HTTPProtocol
    ) -> tuple[int, bytes]:
        began, source, headers = time.monotonic(), provider.source, scope.headers
        try:
            body = await self._bodies.read(headers, exchange, began)
        except NoBody as error:
            return self._refuse(source, error.status, error.outcome, error.message)
        if _SIMULATED in headers and self._settings.mode == "live":
            return self._refuse(
                source, 403, "made_up", "a live deployment takes no simulated events"
            )

        now = time.time_ns() // 1000
        names = headers.keys() if provider.signs_any_header else provider.headers
        wanted = {name: value for name in names if (value := headers.get(name)) is not None}
        request = Request(body, wanted, scope.query_string)
        try:
            try:
                notices = provider.verify(request, now // 1_000_000)
            except NotFetched as missing:
                await self._fetches[source].fetch(missing.address)
                notices = provider.verify(request, now // 1_000_000)
        except Unavailable as error:
            return self._refuse(source, 503, "not_verified", f"{error}; send it again")
        except Refused as error:
            return self._refuse(source, 401, error.cause, str(error))

        stored = self._topic_is_safe
        if stored:
            store = self._producer.store
            for acknowledged in [
                store(notice.key, Notice(source, now, notice.body, notice.signature))
                for notice in notices
            ]:
                stored &= await acknowledged
        if not stored:
            return self._refuse(source, 503, "not_stored", "it is not stored; send it again")
        self._counts.stored(source, time.monotonic() - began)
        return 200, provider.acknowledgement

    def _refuse(self, source: str, status: int, outcome: str, message: str) -> tuple[int, bytes]:
        self._counts.answers[source, outcome] += 1
        log.warning("webhook refused", extra={"source": source, "outcome": outcome})
        return status, f"{message}\n".encode()

    def _other(self, path: str, provider: Verifier[Any] | None) -> tuple[int, bytes]:
        if provider:
            return 405, b"send webhooks with POST\n"
        if path == "/healthz":
            return 200, b"ok\n"
        if path == "/readyz":
            return (200, b"ready\n") if self._ready else (503, b"Kafka is not ready\n")
        if path.startswith("/webhooks/"):
            return self._refuse("", 404, "no_source", "there is no such source")
        return 404, b"not found\n"

    def __rsgi_init__(self, loop: asyncio.AbstractEventLoop) -> None:
        loop.run_until_complete(self._start())

    async def _start(self) -> None:
        # A producer must be made after the worker is forked.
        self._producer = LoopProducer(self._settings)
        self._reporter = Reporter(self._settings.kafka)
        self._cluster = Cluster(self._settings.kafka)
        await asyncio.to_thread(self._check_kafka)
        self._jobs = [asyncio.create_task(j) for j in (self._watch_kafka(), self._each_second())]

    def __rsgi_del__(self, loop: asyncio.AbstractEventLoop) -> None:
        for job in self._jobs:
            job.cancel()
        loop.run_until_complete(asyncio.wait(self._jobs))
        self._report()
        self._producer.producer.flush(1)
        self._reporter.flush()

    async def _watch_kafka(self) -> None:
        while True:
            await asyncio.sleep(_CHECK_SECONDS if self._ready else 0.3)
            await asyncio.to_thread(self._check_kafka)

    def _check_kafka(self) -> None:
        try:
            self._cluster.require([NOTICES], durable=self._settings.mode == "live", to="WRITE")
            known, self._topic_id = self._topic_id, self._cluster.describe(NOTICES)[0]
            if known not in (None, self._topic_id):
                self._producer.renew()
            if not self._ready:  # Connect now, so that the first webhook does not wait for it.
                self._producer.producer.list_topics(topic_name(self._settings.kafka, NOTICES), 2)
            self._topic_is_safe = self._ready = True
        except (Problem, KafkaException) as problem:
            log.warning("not ready", extra={"detail": str(problem)})
            self._ready = False
            if not isinstance(problem, KafkaUnavailable | KafkaException):
                self._topic_is_safe = False

    async def _each_second(self) -> None:
        while True:
            await asyncio.sleep(1)
            self._bodies.end_stalled(time.monotonic())
            self._producer.poll()
            if self._ready:
                self._report()

    def _report(self) -> None:
        if self._counts.answers and self._reporter.send(self._counts):
            self._counts = Counts()
