"""Settings that every confluent-kafka client shares."""

import logging
from typing import Any

from confluent_kafka import KafkaError
from confluent_kafka.admin import AdminClient

from schemas.settings import KafkaSettings

log = logging.getLogger("paidonce.kafka")


def _report(error: KafkaError) -> None:
    # A wrong password or certificate shows only here. Everywhere else it looks like a time-out.
    log.warning("kafka client error", extra={"code": error.name(), "detail": error.str()})


def client_config(kafka: KafkaSettings, **own: Any) -> dict[str, Any]:
    """Keyword names are librdkafka's, with `_` for `.`."""
    config: dict[str, Any] = {
        "bootstrap.servers": kafka.brokers,
        "client.id": "paidonce",
        "security.protocol": kafka.security_protocol,
        "allow.auto.create.topics": False,
        "reconnect.backoff.max.ms": 1000,
        "socket.timeout.ms": 4000,
        "socket.connection.setup.timeout.ms": 4000,
        "socket.nagle.disable": True,
        "error_cb": _report,
        "log_level": 0,
    }
    if kafka.security_protocol.startswith("SASL"):
        config["sasl.mechanism"] = kafka.sasl_mechanism
        config["sasl.username"] = kafka.username
        config["sasl.password"] = kafka.password and kafka.password.get_secret_value()
    if kafka.ca_file:
        config["ssl.ca.location"] = kafka.ca_file
    return config | {name.replace("_", "."): value for name, value in own.items()}


def producer_config(kafka: KafkaSettings, **own: Any) -> dict[str, Any]:
    # Java's hash, so that other clients agree on a key's partition.
    return client_config(kafka, enable_idempotence=True, partitioner="murmur2_random", **own)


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


def admin_client(kafka: KafkaSettings) -> AdminClient:
    return AdminClient(client_config(kafka))
