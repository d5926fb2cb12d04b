"""The settings in `[kafka.librdkafka]`, which go to every confluent-kafka client."""

import logging
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

from confluent_kafka import Consumer, KafkaException, Producer

from schemas.errors import Problem
from schemas.settings import KafkaSettings
from transport.refusals import reason_of

_REFUSED = {
    "paidonce's guarantees rest on it": (
        # A record counts as stored only when the replicas have it. Events go once and in order.
        "acks", "request.required.acks", "enable.idempotence", "enable.gapless.guarantee",
        "retries", "message.send.max.retries", "queuing.strategy", "partitioner", "delivery.*",
        "message.timeout.ms", "transaction*", "allow.auto.create.topics", "test.*",
        # The largest webhook and the largest batch must fit.
        "message.max.bytes", "queue.buffering.max.messages", "queue.buffering.max.kbytes",
        # A reader sees all that is committed and nothing else, from a place that we keep.
        "isolation.level", "group.*", "auto.*", "enable.auto.*", "enable.partition.eof",
        "offset.store.*", "default.topic.config",
    ),
    "the processor's client would not get it. Use the keys of [kafka]": (
        "bootstrap.servers", "metadata.broker.list", "security.protocol", "ssl.*", "sasl.*",
        "https.*", "enable.ssl.*", "enable.sasl.*",
    ),
    "paidonce decides what its clients log": ("debug", "log*", "statistics.*"),
}  # fmt: skip


def passed_through(kafka: KafkaSettings) -> dict[str, str]:
    """Raises a `Problem` for a setting that we or librdkafka will not take."""
    settings = dict(_flattened(kafka.librdkafka))
    for name in settings:
        for reason, patterns in _REFUSED.items():
            # librdkafka knows many settings by a second name, with "topic." in front.
            if any(fnmatchcase(name.removeprefix("topic."), each) for each in patterns):
                raise Problem(f"kafka.librdkafka: {name} cannot be set, since {reason}")
    if settings:
        _try_out(tuple(settings.items()))
    return settings


def _flattened(table: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    """TOML reads `client.rack` without quotes as nested tables, and a variable has `_` for `.`."""
    for key, value in table.items():
        name = prefix + key.strip().lower().replace("_", ".")
        if isinstance(value, dict):
            yield from _flattened(value, f"{name}.")
        elif isinstance(value, str | int | float):
            yield name, str(value).lower() if isinstance(value, bool) else str(value)
        else:
            raise Problem(f"kafka.librdkafka: {name} should be text, a number, true or false")


@cache
def _try_out(settings: tuple[tuple[str, str], ...]) -> None:
    """On clients that know no broker, so that a mistake shows at the start and in one line."""
    quiet = logging.Logger("librdkafka", logging.CRITICAL + 1)
    config: dict[str, Any] = {"logger": quiet, **dict(settings)}
    try:
        Producer(config | {"enable.idempotence": True, "message.timeout.ms": 10_000})
        Consumer(config | {"group.id": "none"}).close()
    except KafkaException as error:
        raise Problem(f"kafka.librdkafka: {reason_of(error.args[0])}") from None
    for name, value in settings:
        # librdkafka would read "30s" as 30 milliseconds.
        if name.endswith((".ms", "bytes", ".size")) and not _is_number(value):
            raise Problem(f"kafka.librdkafka: {name} should be a plain number, with no unit")


def _is_number(text: str) -> bool:
    return text.removeprefix("-").replace(".", "", 1).isdecimal()
