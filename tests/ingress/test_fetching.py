"""A provider whose verifier must fetch a key, and which signs the address that was registered."""

import asyncio
import hmac
import threading

import pytest

import providers
from ingress import fetching
from ingress.app import Ingress
from providers.api import ApiError
from providers.base import MAX_FETCHED, Fetcher, Refused, Verified
from providers.generic import Generic
from providers.generic.settings import GenericSettings
from providers.signatures import hex_hmac, require_match
from tests.support import rsgi
from tests.support.harness import settings_for

URL = "https://shop.example/hooks"


class KeyedSettings(GenericSettings):
    notification_url: str


class Keyed(Fetcher, Generic):
    settings_type = KeyedSettings
    headers = ("key-address", "signature")

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.asked, self.answering, self.down = [], threading.Event(), False

    def verify(self, request, now_seconds):
        key = self.fetched(request.headers["key-address"])
        signed = self.settings.notification_url.encode() + request.body
        require_match([hex_hmac(key, signed)], [request.headers["signature"]])
        return [Verified("pay_1", request.body)]

    def fetch(self, address):
        self.asked.append(address)
        if address.startswith("slow"):
            self.answering.wait(10)
        if self.down:
            raise ApiError("it is down")
        if address == "foreign":
            raise Refused("wrong_secret", "the key is not the provider's")
        return address.encode()


class Port:
    """The ingress in this process. What it would hand to Kafka is listed in `stored`."""

    def __init__(self):
        source = {"provider": "keyed", "secrets": ["unused"], "notification_url": URL}
        self.ingress, self.stored = Ingress(settings_for({"a": source, "b": source})), []
        self.ingress._producer, self.ingress._topic_is_safe = self, True
        self.a = self.ingress._routes["/webhooks/a"]

    async def store(self, key, notice):
        self.stored.append(notice.source)
        return True

    async def post(self, address, source="a", url=URL):
        signature = hmac.new(address.encode(), url.encode() + b"{}", "sha256").hexdigest()
        headers = {"key-address": address, "signature": signature}
        return await rsgi.post(self.ingress, source, b"{}", headers)

    async def flood(self, addresses):
        posts = [asyncio.create_task(self.post(address)) for address in addresses]
        await asyncio.wait(posts, return_when=asyncio.FIRST_COMPLETED)
        return posts


@pytest.fixture
def port(monkeypatch):
    monkeypatch.setitem(providers.PROVIDERS, "keyed", f"{__name__}:Keyed")
    port = Port()
    yield port
    port.a.answering.set()


def test_a_key_is_fetched_once_and_a_forgery_is_still_refused(port):
    async def scenario():
        assert await asyncio.gather(port.post("key"), port.post("key")) == [200, 200]
        assert await port.post("key", url="https://other.example") == 401
        assert await port.post("foreign") == 401

    asyncio.run(scenario())
    assert (port.a.asked, port.stored) == (["key", "foreign"], ["a", "a"])


def test_without_the_key_the_answer_is_503_and_the_retry_is_stored(port):
    port.a.down = True
    assert (asyncio.run(port.post("key")), port.stored) == (503, [])
    port.a.down = False
    assert (asyncio.run(port.post("key")), port.stored) == (200, ["a"])


def test_a_fetch_that_outlasts_its_request_serves_the_retry(port, monkeypatch):
    async def scenario():
        with monkeypatch.context() as patch:
            patch.setattr(fetching, "WAIT_SECONDS", 0.01)
            assert await port.post("slow") == 503
        port.a.answering.set()
        assert await port.post("slow") == 200

    asyncio.run(scenario())
    assert port.a.asked == ["slow"]


@pytest.mark.parametrize(
    ("addresses", "admitted"),
    [
        ([f"slow {n}" for n in range(20)], fetching.MAX_FETCHES),
        (["slow"] * 70, fetching.MAX_WAITING),
    ],
)
def test_a_flood_delays_neither_a_known_key_nor_another_source(port, addresses, admitted):
    async def scenario():
        await port.post("key")
        posts = await port.flood(addresses)
        assert (await port.post("key"), await port.post("new key", "b")) == (200, 200)
        assert sum(not post.done() for post in posts) == admitted
        port.a.answering.set()
        return await asyncio.gather(*posts)

    assert sorted(asyncio.run(scenario())) == [200] * admitted + [503] * (len(addresses) - admitted)


def test_few_keys_are_kept_and_the_one_in_use_is_among_them(port):
    async def scenario():
        for number in [*range(MAX_FETCHED), 0]:
            assert (await port.post("key"), await port.post(str(number))) == (200, 200)

    asyncio.run(scenario())
    assert (port.a.asked.count("key"), port.a.asked.count("0")) == (1, 2)
