"""Faust promises nothing about the private parts that we override or use."""

import inspect
from importlib.metadata import version

import faust
import pytest
from aiokafka import AIOKafkaConsumer
from aiokafka.consumer.group_coordinator import GroupCoordinator
from faust.tables.manager import TableManager
from faust.transport import consumer
from faust.transport.drivers import aiokafka as driver

from processors.stream.faust_internals import Application, Feed, NoTables, Worker

ADVICE = "Faust has changed: check processors/stream/faust_internals.py against its source"


def test_it_is_the_version_whose_source_was_read():
    assert version("faust-streaming") == "0.15.3", ADVICE


@pytest.mark.parametrize(
    ("ours", "name"),
    [
        (Feed, "seek_to_committed"),
        (Feed, "verify_event_path"),
        (Feed, "_drain_messages"),
        (NoTables, "on_start"),
        (Worker, "_schedule_shutdown"),
        (Application, "_create_directories"),
        (Application, "_new_transport"),
    ],
)
def test_what_we_override_is_still_there_with_the_same_parameters(ours, name):
    theirs = getattr(ours.__base__, name, None)
    assert theirs, ADVICE
    signatures = inspect.signature(theirs), inspect.signature(vars(ours)[name])
    assert list(signatures[0].parameters) == list(signatures[1].parameters), ADVICE


@pytest.mark.parametrize(
    ("owner", "use"),
    [
        (consumer.Fetcher, "._drain_messages("),
        (consumer.Consumer, "def _wait_next_records(self, timeout"),
        (consumer.ThreadDelegateConsumer, "self._thread = "),
        (driver.AIOKafkaConsumerThread, "self._consumer = "),
        (AIOKafkaConsumer, "self._coordinator = "),
        (GroupCoordinator, "self._pending_exception = "),
        (TableManager, "await self._update_channels() await self.recovery.start()"),
        (faust.App, "self._new_transport()"),
    ],
)
def test_what_we_rely_on_is_still_used(owner, use):
    assert use.replace(" ", "") in "".join(inspect.getsource(owner).split()), ADVICE
