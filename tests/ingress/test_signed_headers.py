"""A provider that chooses which headers to sign gets all of them."""

import asyncio

from ingress.app import Ingress
from tests.providers.coinbase.kit import KIT, PAID, sign
from tests.providers.kit import NOW
from tests.support import rsgi
from tests.support.harness import settings_for


def test_a_header_that_no_provider_declares_reaches_the_verifier(monkeypatch):
    monkeypatch.setattr("time.time_ns", lambda: NOW * 10**9)
    request, stored = sign(PAID, KIT.secrets[0], {"x-unheard-of": "1"}), []

    class Kafka:
        async def store(self, key, notice):
            stored.append(notice.body)
            return True

    async def post(value):
        ingress = Ingress(settings_for({"shop": KIT.source()}))
        ingress._producer, ingress._topic_is_safe = Kafka(), True
        headers = request.headers | {"x-unheard-of": value}
        return await rsgi.post(ingress, "shop", request.body, headers)

    assert [asyncio.run(post(value)) for value in "12"] == [200, 401]
    assert stored == [request.body]
