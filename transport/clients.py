"""Settings that every confluent-kafka client shares."""

import logging
import ssl
from typing import Any

from confluent_kafka import KafkaError

from schemas.errors import Problem
from schemas.settings import KafkaSettings

log = logging.getLogger("paidonce.kafka")


def _report(error: KafkaError) -> None:
    # A wrong password or certificate shows only here. Everywhere else it looks like a time-out.
    log.warning("kafka client error", extra={"code": error.name(), "detail": error.str()})


def refusal_in(kafka: KafkaSettings, error: KafkaError) -> Problem | None:
    """What a client's `error_cb` heard, if waiting cannot cure it.

    A broker that stops in the middle of a handshake gives the same codes, so the text decides.
    """
    text = error.str().lower()
    if "certificate verify failed" in text:
        return Problem(
            f"the certificate of Kafka at {kafka.brokers} is not trusted, or is for another "
            "host; check kafka.ca_file and kafka.brokers"
        )
    if error.code() != KafkaError._AUTHENTICATION:
        return None
    if "authentication failed" in text:
        return Problem(
            f"Kafka refuses the password of {kafka.username}; check kafka.username, "
            "kafka.password and kafka.sasl_mechanism"
        )
    if "unsupported sasl mechanism" in text:
        return Problem(f"Kafka does not offer {kafka.sasl_mechanism}; check kafka.sasl_mechanism")
    return None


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
        "logger": log,  # Else it writes fatal errors straight to standard error, and not as JSON.
    }
    if kafka.security_protocol.startswith("SASL"):
        if not (kafka.username and kafka.password):
            raise Problem(f"{kafka.security_protocol} needs kafka.username and kafka.password")
        config["sasl.mechanism"] = kafka.sasl_mechanism
        config["sasl.username"] = kafka.username
        config["sasl.password"] = kafka.password.get_secret_value()
    elif kafka.username or kafka.password:
        raise Problem('kafka.username and kafka.password need kafka.security_protocol = "SASL_SSL"')
    if kafka.ca_file:
        if not kafka.security_protocol.endswith("SSL"):
            raise Problem('kafka.ca_file needs kafka.security_protocol = "SSL" or "SASL_SSL"')
        try:
            ssl.create_default_context(cafile=kafka.ca_file)
        except OSError:
            raise Problem(
                f"kafka.ca_file: {kafka.ca_file} is not a PEM certificate that can be read"
            ) from None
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
