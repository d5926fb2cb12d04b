"""A careful hand-written handler: paidonce's writes, in one transaction per request.

It has the same server, verifier, reader and tables. Its statements are prepared and pipelined, so
a webhook takes two round trips. It knows one case of the money rules, and publishes nothing: its
outbox is only written.
"""

import asyncio
import os
import time
from typing import Any

import msgspec
import psycopg
from granian.rsgi import HTTPProtocol, Scope
from pydantic import SecretStr

from ingress.serving import serve_http
from paidonce.dev.ports import HOST
from providers.base import Request
from providers.stripe import Stripe
from providers.stripe.settings import StripeSettings
from schemas.facts import CapturedTotal, NamesOrder, Reading
from schemas.money import to_text
from schemas.notices import Notice
from schemas.settings import SealingSettings
from store import records
from transport.sealing import Sealer

_CLAIM = """
    INSERT INTO paidonce.inbox VALUES (%s, 'shop', '', %s, 'stripe', %s, 'processed', 'webhook',
                                       1, 1, NULL, now(), '', %b, %b, 2)
    ON CONFLICT DO NOTHING RETURNING 1
"""
_LOCK = "SELECT amount, currency, account, status FROM paidonce.orders WHERE id = %s FOR UPDATE"
_PAYMENT = """
    INSERT INTO paidonce.payments (payment_id, scope, source, status, order_id, holds, state)
    VALUES (%s, 'stripe', 'shop', 'paid', %s, false, %b)
"""
_ORDER = "UPDATE paidonce.orders SET status = 'paid', version = 1, payer = %s WHERE id = %s"
_ENTRY = """
    INSERT INTO paidonce.entries (payment_id, scope, movement, currency, step, source, debit,
                                  credit, amount, order_id, cause, occurred_at, subject)
    VALUES (%s, 'stripe', 'payment', %s, 1, 'shop', 'provider:shop', %s, %s, %s, %s, now(),
            'payment')
"""
_OUTBOX = "INSERT INTO paidonce.outbox (count, events) VALUES (3, %b)"


class Handler:
    def __init__(self) -> None:
        settings = StripeSettings(provider="stripe", secrets=(SecretStr(os.environ["SECRET"]),))
        self.stripe = Stripe("shop", settings, "test")
        self.seal = Sealer(SealingSettings(keys=(SecretStr(os.urandom(16).hex()),))).seal
        self.pool: asyncio.Queue[psycopg.AsyncConnection[Any]] = asyncio.Queue()

    def __rsgi_init__(self, loop: asyncio.AbstractEventLoop) -> None:
        for _ in range(int(os.environ["POOL"])):
            opening = psycopg.AsyncConnection.connect(
                os.environ["DATABASE_URL"], prepare_threshold=0, options="-c enable_seqscan=off"
            )
            self.pool.put_nowait(loop.run_until_complete(opening))

    async def __rsgi__(self, scope: Scope, exchange: HTTPProtocol) -> None:
        body, headers = await exchange(), dict(scope.headers.items())
        [verified] = self.stripe.verify(Request(body, headers), int(time.time()))
        sealed = self.seal(Notice("shop", time.time_ns() // 1000, body, verified.signature))
        connection = await self.pool.get()
        try:
            await _book(connection, self.stripe.read(body), sealed)
        finally:
            self.pool.put_nowait(connection)
        exchange.response_bytes(200, [], b"stored\n")


async def _book(connection: psycopg.AsyncConnection[Any], reading: Reading, sealed: bytes) -> None:
    facts: dict[type, Any] = {type(fact): fact for fact in reading.facts}
    paid, order_id, payment_id = (
        facts[CapturedTotal],
        facts[NamesOrder].order_id,
        reading.payment_id,
    )
    state = records.encode(reading)
    async with connection.pipeline():
        event = [reading.event_id, reading.event_type, payment_id, state, sealed]
        claimed = await connection.execute(_CLAIM, event)
        locked = await connection.execute(_LOCK, [order_id])
        [(amount, currency, account, status)] = await locked.fetchall()
        if await claimed.fetchone() and (amount, currency, status) == (
            paid.total,
            paid.currency,
            "open",
        ):
            data = {
                "account": account,
                "amount": to_text(paid.total, currency),
                "currency": currency,
            }
            events = [
                {"id": f"{kind}:{payment_id}", "type": kind, "order_id": order_id, "data": data}
                for kind in ("payment.paid", "order.paid", "account.credited")
            ]
            entry = [payment_id, currency, account, amount, order_id, reading.event_id]
            await connection.execute(_PAYMENT, [payment_id, order_id, state])
            await connection.execute(_ORDER, [payment_id, order_id])
            await connection.execute(_ENTRY, entry)
            await connection.execute(_OUTBOX, [msgspec.json.encode(events)])
        await connection.commit()


if __name__ == "__main__":
    serve_http(Handler, "rsgi", HOST, int(os.environ["PORT"]), int(os.environ["PROCESSES"]))
