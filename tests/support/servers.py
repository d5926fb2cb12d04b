"""One real Kafka and one real Postgres for a whole test run.

They are, in order of preference: those named by PAIDONCE_TEST_KAFKA (brokers) and
PAIDONCE_TEST_POSTGRES (a superuser's URL); containers, if a Docker engine answers; local processes.
"""

import os
import secrets
from contextlib import ExitStack, contextmanager

import psycopg

from paidonce.local import kafka
from paidonce.local.ports import HOST, free_ports
from paidonce.local.postgres import Postgres, ensure_database

KAFKA_IMAGE = f"apache/kafka:{kafka.VERSION}"
POSTGRES_IMAGE = "postgres:17"
MAX_CONNECTIONS = 300


class Servers:
    def __init__(self, brokers, admin_url):
        self.brokers = brokers
        self.admin_url = admin_url
        self._databases = []

    def new_database(self):
        """The URL of an empty database, whose owner is no superuser."""
        name = f"test_{secrets.token_hex(6)}"
        self._databases.append(name)
        return ensure_database(self.admin_url, name, secrets.token_hex(16))

    def drop_databases(self):
        with psycopg.connect(self.admin_url, autocommit=True) as admin:
            for name in self._databases:
                admin.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
                admin.execute(f"DROP ROLE IF EXISTS {name}")


@contextmanager
def running_servers(folder):
    brokers = os.environ.get("PAIDONCE_TEST_KAFKA")
    admin_url = os.environ.get("PAIDONCE_TEST_POSTGRES")
    in_containers = not (brokers and admin_url) and docker_answers()
    start_kafka = kafka_container if in_containers else local_kafka
    start_postgres = postgres_container if in_containers else local_postgres
    with ExitStack() as stack:
        servers = Servers(
            brokers or stack.enter_context(start_kafka(folder)),
            admin_url or stack.enter_context(start_postgres(folder)),
        )
        if admin_url:  # That server outlives this run.
            stack.callback(servers.drop_databases)
        yield servers


def docker_answers():
    from docker.errors import DockerException
    from testcontainers.core.docker_client import DockerClient

    try:
        return DockerClient(timeout=3).client.ping()
    except (DockerException, OSError):
        return False


@contextmanager
def local_kafka(folder):
    port = free_ports(2)
    with kafka.Kafka(folder / "kafka", port, port + 1, heap="1g") as node:
        yield node.brokers


@contextmanager
def local_postgres(folder):
    options = {"max_connections": MAX_CONNECTIONS}
    with Postgres(folder / "postgres", free_ports(), options=options) as server:
        yield server.admin_url


@contextmanager
def kafka_container(_folder):
    # Testcontainers' own KafkaContainer takes only Confluent's images.
    from testcontainers.core.container import DockerContainer
    from testcontainers.core.wait_strategies import LogMessageWaitStrategy

    port = free_ports()  # Picked beforehand, since the broker must advertise it.
    properties = {
        **kafka.ONE_NODE,
        "node.id": 1,
        "controller.quorum.voters": "1@localhost:9093",
        "listeners": "INTERNAL://:19092,HOST://:9092,CONTROLLER://:9093",
        "advertised.listeners": f"INTERNAL://localhost:19092,HOST://{HOST}:{port}",
        "listener.security.protocol.map": "INTERNAL:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT",
        "inter.broker.listener.name": "INTERNAL",
        "log.dirs": "/var/lib/kafka/data",
    }
    container = DockerContainer(KAFKA_IMAGE).with_env("CLUSTER_ID", kafka.new_cluster_id())
    for key, value in properties.items():
        container.with_env("KAFKA_" + key.upper().replace(".", "_"), str(value))
    container.with_bind_ports(9092, (HOST, port))
    with container.waiting_for(LogMessageWaitStrategy("Kafka Server started")):
        yield f"{HOST}:{port}"


@contextmanager
def postgres_container(_folder):
    from testcontainers.community.postgres import PostgresContainer

    container = PostgresContainer(POSTGRES_IMAGE, password=secrets.token_hex(16), driver=None)
    with container.with_command(f"postgres -c max_connections={MAX_CONNECTIONS}"):
        yield container.get_connection_url()
