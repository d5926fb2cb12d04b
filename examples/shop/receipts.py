"""Sends one receipt for each paid order, whether or not the buyer ever came back to the shop."""

import os

import httpx
from paidonce_client import Event, OrderEvent, Subscriber
from paidonce_client.sql import once
from purchases import engine, purchases
from sqlalchemy import Connection, select


@once(engine, "receipts")
def send_receipt(event: Event, connection: Connection) -> None:
    if not (isinstance(event, OrderEvent) and event.type == "order.paid"):
        return
    order = event.data
    email = connection.scalar(select(purchases.c.email).filter_by(order_id=order.order_id))
    if email is None:
        return  # Another service's order.
    # A call that times out may have sent the mail. The error brings a retry with the same key,
    # and by that key the mail service knows not to send it again.
    httpx.post(
        os.environ["MAIL_URL"],
        json={"to": email, "text": f"We received {order.amount} {order.currency}. Thank you!"},
        headers={"Idempotency-Key": event.idempotency_key("receipt")},
        timeout=2,
    ).raise_for_status()


if __name__ == "__main__":
    Subscriber(
        os.environ["BROKERS"],
        group=os.environ.get("GROUP", "receipts"),
        topics=["orders"],
        prefix=os.environ.get("TOPIC_PREFIX", "paidonce"),
    ).run(send_receipt)
