"""A payment with very many events has pages of ordinary size."""

import asyncio
import html
import re

import httpx

from paidonce.web.app import make_app
from tests.rules.notices import generic
from tests.support.harness import settings_for
from tests.support.operating import SOURCES
from tests.support.site import TOKEN


def test_the_console_and_the_api_page_a_long_timeline(harness):
    harness.deliver(*generic("pending", "5", "p").under("first"))
    harness.rows(
        "INSERT INTO paidonce.inbox SELECT 'copy' || n, source, account, event_type, scope, "
        "payment_id, status, origin, 1, 1, NULL, received_at + n * interval '1 s', '', reading, "
        "NULL, reader "
        "FROM paidonce.inbox, generate_series(1, 4000) n RETURNING 1"
    )
    app = make_app(settings_for(SOURCES, database={"url": harness.url}, api={"token": TOKEN}))

    async def browse():
        async with httpx.AsyncClient(
            transport=httpx.ASGITransport(app),
            base_url="http://in-process",
            headers={"Authorization": f"Bearer {TOKEN}"},
        ) as client:
            latest = (await client.get("/payment?source=gateway&id=p")).text
            link = html.unescape(re.search(r'href="([^"]+)">Earlier steps', latest)[1])
            earlier = (await client.get(link)).text
            for page, first in ((latest, 3901), (earlier, 3801)):
                assert re.findall(r">copy(\d+)<", page) == [str(first + n) for n in range(100)]
                assert len(page) < 100_000
            assert "Latest steps" in earlier
            assert len((await client.get("/search?q=p")).text) < 100_000

            path = "/v1/payments/gateway/p/report"
            cursor = (await client.get(path, params={"limit": 2})).json()["timeline_next"]
            report = (await client.get(path, params={"limit": 1, "after": cursor})).json()
            assert [step["event"]["event_id"] for step in report["timeline"]] == ["copy3998"]
            assert (await client.get(path, params={"after": "nonsense"})).status_code == 422

    try:
        asyncio.run(browse())
    finally:
        app.state.deployment.database.engine.dispose()
