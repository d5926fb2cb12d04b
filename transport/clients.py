"""Settings that every confluent-kafka client shares."""

import logging
from typing import Any

from confluent_kafka import KafkaError

from schemas.settings import KafkaSettings
from transport.passthrough import passed_through
from transport.refusals import is_missing_acl, reason_of
from transport.security import security_config

log = logging.getLogger("paidonce.kafka")


def _report(error: KafkaError) -> None:
    # A wrong password or certificate shows only here. Everywhere else it looks like a time-out.
    if not is_missing_acl(error):  # The call that failed reports that.
        log.warning("kafka client error", extra={"code": error.name(), "detail": reason_of(error)})


def client_config(kafka: KafkaSettings, **own: Any) -> dict[str, Any]:
    """Keyword names are librdkafka's, with `_` for `.`."""
    config: dict[str, Any] = {
        "bootstrap.servers": kafka.brokers,
        "client.id": "paidonce",
        "allow.auto.create.topics": False,
        "reconnect.backoff.max.ms": 1000,
        "socket.timeout.ms": 4000,
        "socket.connection.setup.timeout.ms": 4000,
        "socket.nagle.disable": True,
        "error_cb": _report,
        "log_level": 0,
        "logger": log,  # Else it writes fatal errors straight to standard error, and not as JSON.
    }
    config |= {name.replace("_", "."): value for name, value in own.items()}
    return config | passed_through(kafka) | security_config(kafka)


def producer_config(kafka: KafkaSettings, **own: Any) -> dict[str, Any]:
    # The partitioner is Java's hash, so that other clients agree on a key's partition.
    usual = {"acks": "all", "enable_idempotence": True, "partitioner": "murmur2_random"}
    return client_config(kafka, **usual | own)


def reader_config(kafka: KafkaSettings, **own: Any) -> dict[str, Any]:
    """For a consumer that assigns its own partitions and commits nothing."""
    return client_config(
        kafka,
        group_id=f"{kafka.topic_prefix}.readers",
        enable_auto_commit=False,
        enable_partition_eof=True,
        fetch_wait_max_ms=50,
        queued_max_messages_kbytes=4096,
        fetch_queue_backoff_ms=10,
        **own,
    )
