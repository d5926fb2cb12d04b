"""`paidonce process`: the Faust application, whose one agent applies batches of notices."""

import asyncio
import gc
import logging
import os
import time
from functools import partial
from typing import Any, cast

import faust
import mode
import uvloop
from aiokafka.errors import InvalidSessionTimeoutError

from processors import background
from processors.stream.credentials import faust_credentials
from processors.stream.faust_internals import (
    BATCH_RECORDS,
    Application,
    Batch,
    BatchSchema,
    Feed,
    NoTables,
    Worker,
    exit_now,
)
from schemas.settings import KafkaSettings, Settings
from services.booking.batch import Applied, Applier
from services.booking.log_watch import LogWatch
from store.database import DATABASE_ERRORS, Database, describe
from transport.passthrough import passed_through
from transport.sealing import MissingKey
from transport.topics import NOTICES, Cluster, topic_name

log = logging.getLogger("paidonce.processor")

_WATCH_SECONDS = 2


def run(settings: Settings) -> None:
    database = Database(settings, connections=16)
    database.check()
    applier = Applier(settings, database)
    Cluster(settings.kafka).require([NOTICES], durable=settings.mode == "live", to="READ")

    for chatty in (__name__, Feed.__module__):  # Faust logs under the names of its subclasses.
        logging.getLogger(chatty).setLevel(logging.WARNING)
    asyncio.set_event_loop(loop := uvloop.new_event_loop())
    app = _application(settings.kafka, loop)
    notices = app.topic(topic_name(settings.kafka, NOTICES), acks=False, schema=BatchSchema())

    @app.agent(notices)
    async def drain(batches: faust.StreamT[Any]) -> None:
        async for batch in batches:
            batch.applied.set_result(await _apply_until_committed(applier, batch))

    feed = cast(Feed, app.consumer)
    feed.watch = LogWatch(settings, database)
    background.keep_doing(partial(_watch, feed), partial(time.sleep, _WATCH_SECONDS))
    background.start(settings, database)
    gc.freeze()
    gc.set_threshold(100_000)
    worker = Worker(app, loop=loop, quiet=True, override_logging=False)
    worker.spinner = None
    log.info("starting")
    try:
        worker.execute_from_commandline()
    except SystemExit as stopped:
        # An ordinary exit can crash, by tearing TLS down under the Kafka clients of our threads.
        os._exit(cast(int, stopped.code))


async def _apply_until_committed(applier: Applier, batch: Batch) -> Applied:
    while True:
        try:
            return await asyncio.to_thread(applier.apply, batch.topic_id, batch.records)
        except DATABASE_ERRORS as error:
            log.warning("waiting for Postgres", extra={"detail": describe(error)})
            await asyncio.sleep(0.3)
        except MissingKey as problem:
            exit_now(str(problem), 2)


def _watch(feed: Feed) -> None:
    if error := feed.fatal_group_error():
        fix = (
            "set session.timeout.ms in [kafka.librdkafka] to what the brokers allow"
            if isinstance(error, InvalidSessionTimeoutError)
            else "grant the documented ACLs"
        )
        exit_now(f"Kafka refuses the consumer group ({error!r}); {fix}", 2)
    if feed.watch.must_seek():
        feed.must_seek = True


def _application(kafka: KafkaSettings, loop: asyncio.AbstractEventLoop) -> faust.App:
    passed = passed_through(kafka)  # This client is not librdkafka, and takes only these two.
    client_id = passed.get("client.id", "paidonce")
    session_seconds = float(passed.get("session.timeout.ms", 6000)) / 1000
    app = Application(
        f"{kafka.topic_prefix}.processors",
        loop=loop,
        broker=[f"kafka://{broker.strip()}" for broker in kafka.brokers.split(",")],
        broker_credentials=faust_credentials(kafka),
        broker_client_id=client_id,
        broker_check_crcs=False,  # Each record is authenticated when it is unsealed.
        broker_max_poll_records=BATCH_RECORDS,
        broker_session_timeout=session_seconds,
        broker_heartbeat_interval=0.3,  # A rebalance waits for every member's next heartbeat.
        broker_rebalance_timeout=session_seconds,
        broker_request_timeout=session_seconds + 4,
        consumer_auto_offset_reset="none",
        consumer_metadata_max_age_ms=4000,
        # The default supervisor would restart a failed agent and skip its batch.
        agent_supervisor=mode.CrashingSupervisor,
        stream_wait_empty=False,
        env_prefix="PAIDONCE_FAUST",
        web_enabled=False,
        worker_redirect_stdouts=False,
        topic_disable_leader=True,
        topic_allow_declare=False,
        table_standby_replicas=0,
        TableManager=NoTables,
    )
    app.boot_strategy.enable_kafka_producer = False
    return app
