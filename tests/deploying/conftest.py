import subprocess
import sys

import pytest

from paidonce.local.roles import Role
from tests.deploying.hosting import PGBOUNCER, Hosting, documented_acls
from tests.support.desk import SEALING, SOURCES
from tests.support.site import ROLES, TOKEN, Site


class HostedSite(Site):
    """A live deployment whose roles see no paidonce.toml, and each have a Kafka user."""

    def __init__(self, hosting, folder):
        super().__init__(hosting, folder / "for-the-tests", {"gateway": SOURCES["gateway"]}, "live")
        self.hosting = hosting
        self.prefix = self.settings.kafka.topic_prefix
        self.bare = folder / "for-the-roles"
        (self.bare / "dev-data").mkdir(parents=True)

    def secret(self, text):
        path = self.bare / f"secret-{hash(text)}"
        if not path.exists():
            path.write_text(text + "\n")
        return f"file:{path}"

    def environment_of(self, user, **changes):
        hosting = self.hosting
        settings = {
            "MODE": "live",
            "INGRESS__HOST": self.settings.ingress.host,
            "INGRESS__PORT": self.port,
            "API__PORT": self.port + 1,
            "KAFKA__BROKERS": hosting.secure_brokers,
            "KAFKA__TOPIC_PREFIX": self.prefix,
            "KAFKA__SECURITY_PROTOCOL": "SASL_SSL",
            "KAFKA__USERNAME": user,
            "KAFKA__PASSWORD": self.secret(hosting.passwords[user]),
            "KAFKA__CA_FILE": hosting.folder / "ca.pem",
            "DATABASE__URL": self.secret(hosting.database_url),
            "API__TOKEN": self.secret(TOKEN),
            "SEALING__KEYS": self.secret(*SEALING["keys"]),
            "SOURCES__GATEWAY__PROVIDER": "generic",
            "SOURCES__GATEWAY__SECRETS": self.secret(*SOURCES["gateway"]["secrets"]),
        }
        return self.environment | {f"PAIDONCE_{k}": str(v) for k, v in (settings | changes).items()}

    def start(self, *names):
        ports = {"ingress": self.port, "api": self.port + 1}
        for name in names:
            environment = self.environment_of(name)
            self.roles[name] = Role(name, name, self.bare, environment, ports.get(name))
            self.roles[name].launch()
        for name in names:
            self.roles[name].wait_until_ready()

    def run_as(self, user, *arguments, **changes):
        return subprocess.run(
            [sys.executable, "-m", "paidonce", *arguments, "--dir", self.bare],
            env=self.environment_of(user, **changes),
            capture_output=True,
            text=True,
            timeout=120,
        )


@pytest.fixture(scope="module")
def hosted_once(tmp_path_factory):
    if not PGBOUNCER:
        pytest.skip("PgBouncer is not installed; `scripts/system-packages pgbouncer` installs it")
    with Hosting(tmp_path_factory.mktemp("hosting")) as hosting:
        site = HostedSite(hosting, tmp_path_factory.mktemp("hosted"))
        hosting.make_topics(site.prefix)
        for user in (*ROLES, "migrate"):
            hosting.grant(user, site.prefix, documented_acls(user))
        hosting.grant(
            "operator", site.prefix, [*documented_acls("process"), *documented_acls("migrate")]
        )
        migrated = site.run_as("migrate", "migrate")
        assert migrated.returncode == 0, migrated.stderr
        try:
            site.start(*ROLES)
            yield site
        finally:
            site.close()


@pytest.fixture
def hosted(hosted_once):
    """A role that an earlier test left stopped is started again."""
    hosted_once.start(*(name for name, role in hosted_once.roles.items() if not role.running))
    return hosted_once
