"""What a platform team would hand over, on loopback.

Kafka has TLS from a private authority, SCRAM users and ACLs. Postgres takes only TLS, and stands
behind PgBouncer in transaction mode.
"""

import os
import re
import secrets
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import trustme
from confluent_kafka.admin import (
    AclBinding,
    AclOperation,
    AclPermissionType,
    AdminClient,
    NewTopic,
    ResourcePatternType,
    ResourceType,
)
from cryptography.hazmat.primitives import serialization

from paidonce.local.kafka import Kafka
from paidonce.local.ports import HOST, free_ports, is_listening
from paidonce.local.postgres import Postgres
from paidonce.local.service import Service

MANUAL = (Path(__file__).parents[2] / "docs" / "deploying.md").read_text(encoding="utf-8")
PGBOUNCER = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
USERS = ("ingress", "process", "relay", "api", "migrate", "operator", "lacking")


def documented_acls(role):
    """Resource, name and operation, from the table in the manual."""
    for users, resource, names, operations in re.findall(
        r"^\| ([a-z, ]+) \| (topic|group|transactional id) \| (.+) \| (.+) \|$", MANUAL, re.M
    ):
        if role in users.split(", "):
            for name in re.findall("`(.+?)`", names):
                yield from ((resource, name, each) for each in re.findall("`(.+?)`", operations))


class PgBouncer(Service):
    def __init__(self, folder, port):
        super().__init__("pgbouncer", folder / "pgbouncer.log")
        self.folder, self.port = folder, port

    def launch(self):
        as_another = ["--user=nobody"] if os.geteuid() == 0 else []
        self.spawn([PGBOUNCER, *as_another, "pgbouncer.ini"], cwd=self.folder)

    def ready(self):
        return is_listening(self.port)


class Hosting:
    def __init__(self, folder):
        self.folder = folder
        self._stack = ExitStack()
        port = free_ports(5)
        self.secure_brokers = f"{HOST}:{port + 2}"
        self._write_certificates()
        self.passwords = {user: secrets.token_hex(12) for user in USERS}
        self.kafka = self._kafka(port)
        self.brokers = self.kafka.brokers
        """A listener with no security, which only the tests themselves use."""
        self.postgres = Postgres(folder / "postgres", port + 3, options={"ssl": "on"})
        self.pooler = PgBouncer(folder, port + 4)

    def __enter__(self):
        for service in (self.kafka, self.postgres, self.pooler):
            self._stack.callback(service.kill)
        try:
            with ThreadPoolExecutor() as pool:
                kafka = pool.submit(self.kafka.start)
                self._start_postgres()
                kafka.result()
        except BaseException:
            self._stack.close()
            raise
        self.admin = AdminClient({"bootstrap.servers": self.brokers, "log_level": 0})
        return self

    def __exit__(self, *_):
        self._stack.close()

    def new_database(self):
        return self.database_url

    def make_topics(self, prefix, **config):
        """As the manual's table lists them."""
        wanted = [
            NewTopic(
                f"{prefix}.{name}",
                1 if count == "1" else 3,
                1,
                config=config | {"cleanup.policy": policy},
            )
            for names, count, policy in re.findall(
                r"^\| (`paidonce\..+?) \| (.+?) \| `(delete|compact)`", MANUAL, re.M
            )
            for name in re.findall(r"`paidonce\.(\w+)`", names)
        ]
        for created in self.admin.create_topics(wanted).values():
            created.result()

    def grant(self, user, prefix, acls):
        bindings = [
            AclBinding(
                ResourceType[resource.upper().replace(" ", "_")],
                f"{prefix}.{name.rstrip('*')}",
                ResourcePatternType.PREFIXED if name == "*" else ResourcePatternType.LITERAL,
                f"User:{user}",
                "*",
                AclOperation[operation],
                AclPermissionType.ALLOW,
            )
            for resource, name, operation in set(acls)
        ]
        for granted in self.admin.create_acls(bindings).values():
            granted.result()

    def _write_certificates(self):
        authority = trustme.CA()
        issued = authority.issue_cert(HOST)
        authority.cert_pem.write_to_path(self.folder / "ca.pem")
        trustme.CA().cert_pem.write_to_path(self.folder / "other-ca.pem")
        key = serialization.load_pem_private_key(issued.private_key_pem.bytes(), None)
        pkcs8 = key.private_bytes(  # The one form that Kafka reads.
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
        (self.folder / "server.pem").write_bytes(pkcs8 + issued.cert_chain_pems[0].bytes())

    def _kafka(self, port):
        clients = f"PLAINTEXT://{HOST}:{port},SASL_SSL://{self.secure_brokers}"
        return Kafka(
            self.folder / "kafka",
            port,
            port + 1,
            properties={
                "listeners": f"{clients},CONTROLLER://{HOST}:{port + 1}",
                "advertised.listeners": clients,
                "listener.security.protocol.map": (
                    "PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT"
                ),
                "sasl.enabled.mechanisms": "SCRAM-SHA-512",
                "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": (
                    "org.apache.kafka.common.security.scram.ScramLoginModule required;"
                ),
                "ssl.keystore.type": "PEM",
                "ssl.keystore.location": "../server.pem",
                "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
                "super.users": "User:ANONYMOUS",
            },
            format_options=[
                f"--add-scram=SCRAM-SHA-512=[name={user},password={password}]"
                for user, password in self.passwords.items()
            ],
        )

    def _start_postgres(self):
        self.postgres.prepare()
        data = self.postgres.data
        for name in ("server.crt", "server.key"):
            shutil.copy(self.folder / "server.pem", data / name)
            os.chown(data / name, data.stat().st_uid, data.stat().st_gid)
            (data / name).chmod(0o600)
        (data / "pg_hba.conf").write_text(f"hostssl all all {HOST}/32 scram-sha-256\n")
        self.postgres.start()
        password = urlsplit(self.postgres.database("shop")).password
        (self.folder / "users.txt").write_text(f'"shop" "{password}"\n')
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\nshop = host={HOST} port={self.postgres.port}\n"
            f"[pgbouncer]\nlisten_addr = {HOST}\nlisten_port = {self.pooler.port}\n"
            "unix_socket_dir =\npool_mode = transaction\ndefault_pool_size = 5\n"
            "server_round_robin = 1\nserver_login_retry = 1\n"
            "auth_type = scram-sha-256\nauth_file = users.txt\n"
            "client_tls_sslmode = require\n"
            "client_tls_key_file = server.pem\nclient_tls_cert_file = server.pem\n"
            "server_tls_sslmode = require\n"
        )
        self.pooler.start()
        self.database_url = (
            f"postgresql://shop:{password}@{HOST}:{self.pooler.port}/shop"
            f"?sslmode=verify-full&sslrootcert={self.folder / 'ca.pem'}"
        )
