"""No test here reaches PayPal: the list of its hosts is tested alone, and fetching on loopback."""

import asyncio
import ssl
import time

import pytest
import trustme

import providers.api
from ingress.app import Ingress
from providers.base import Refused, Request
from providers.paypal import verifying
from tests.providers.kit import NOW, sample
from tests.providers.paypal.kit import CERTIFICATE_PATH as PATH
from tests.providers.paypal.kit import COMPLETED, KIT, certificate, sign
from tests.support import rsgi
from tests.support.harness import SOURCES, settings_for, simulated
from tests.support.json_server import SILENCE, JsonServer, Reply


@pytest.mark.parametrize(
    "address",
    [
        f"http://api.paypal.com{PATH}",
        f"https://api.paypal.com.example.com{PATH}",
        f"https://notapi.paypal.com{PATH}",
        f"https://api.paypal.com@example.com{PATH}",
        f"https://example.com#@api.paypal.com{PATH}",
        f"https://api.paypal.com:8443{PATH}",
        f"https://api.sandbox.paypal.com{PATH}",
        f"https://api.paypal.com{PATH}/../../upload",
        f"https://api.paypal.com{PATH}%2F..",
        f"https://api.paypal.com{PATH}?to=example.com",
        f"https://api.paypal.com{PATH}\n",
        "https://api.paypal.com/v1/other/CERT-1",
    ],
)
def test_only_paypals_own_addresses_pass(address):
    check = KIT.build("live").host_and_path
    assert check(f"https://api.paypal.com{PATH}") == ("api.paypal.com", PATH)
    with pytest.raises(Refused):
        check(address)


def test_the_real_delivery_from_paypals_sdk_passes_until_its_certificate_expires():
    for vector in sample("paypal", "vectors.json"):
        provider = KIT.build(secrets=[vector["webhook_id"]])
        address = f"https://api.paypal.com{PATH}"
        provider.keep(address, verifying.read_certificate(vector["certificate_pem"].encode()))
        request = Request(vector["body"].encode(), vector["headers"] | {"paypal-cert-url": address})
        if vector["expected"]:
            assert provider.verify(request, vector["now"])
        with pytest.raises(Refused, match="expired" if vector["expected"] else "does not match"):
            provider.verify(request, NOW if vector["expected"] else vector["now"])


class Host(JsonServer):
    """It serves the certificate over TLS, to an ingress in this process."""

    def __init__(self, authority):
        super().__init__()
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("127.0.0.1").configure_cert(context)
        self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.name, self.stored = self.url.removeprefix("http://"), []
        self.ingress = Ingress(settings_for({"paypal": KIT.source(), "other": SOURCES["gateway"]}))
        self.ingress._producer, self.ingress._topic_is_safe = self, True

    def answer(self, call):
        return Reply(200, certificate()) if PATH.endswith(call.path[-1]) else SILENCE

    async def store(self, key, notice):
        self.stored.append(notice.source)
        return True

    async def post(self, path=PATH, source="paypal", request=None):
        request = request or sign(COMPLETED, KIT.secrets[0], f"https://{self.name}{path}")
        return await rsgi.post(self.ingress, source, request.body, request.headers)


@pytest.fixture
def host(monkeypatch, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    providers.api._tls.cache_clear()
    with Host(authority) as server:
        monkeypatch.setitem(verifying.HOSTS, "test", (server.name,))
        yield server
    providers.api._tls.cache_clear()


def test_a_certificate_is_fetched_once_and_without_the_apps_secret(host):
    assert [asyncio.run(host.post()), asyncio.run(host.post())] == [200, 200]
    [call] = host.calls
    assert "authorization" not in call.headers


@pytest.mark.parametrize(
    "reply", [Reply(302, b"", {"Location": PATH}), Reply(404), Reply(500), Reply(200, b"<html>")]
)
def test_without_the_certificate_the_answer_is_503_and_no_redirect_is_followed(host, reply):
    host.faults.append(reply)
    assert (asyncio.run(host.post()), len(host.calls), host.stored) == (503, 1, [])
    assert asyncio.run(host.post()) == 200


def test_a_host_that_another_authority_vouches_for_is_not_believed(host, tmp_path):
    trustme.CA().cert_pem.write_to_path(tmp_path / "ca.pem")
    providers.api._tls.cache_clear()
    assert (asyncio.run(host.post()), host.calls) == (503, [])


def test_a_certificate_in_another_name_is_refused(host):
    host.faults.append(Reply(200, certificate("paypal.com.example.com")))
    assert (asyncio.run(host.post()), host.stored) == (401, [])


def test_a_flood_of_addresses_delays_neither_a_known_certificate_nor_another_source(host):
    async def scenario():
        assert await host.post() == 200
        flood = [asyncio.create_task(host.post(f"{PATH}-{number}")) for number in range(40)]
        while sum(not post.done() for post in flood) > 4:
            await asyncio.wait([p for p in flood if not p.done()], return_when="FIRST_COMPLETED")
        other = host.ingress._routes["/webhooks/other"].simulate(simulated(), int(time.time()))
        assert [await host.post(), await host.post(source="other", request=other)] == [200, 200]
        assert [post.result() for post in flood if post.done()] == [503] * 36

    asyncio.run(scenario())
    assert len(host.calls) <= 5
