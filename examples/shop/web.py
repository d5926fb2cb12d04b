"""A shop's pages. Coming back from the provider proves nothing, so the return page asks."""

import os
import uuid
from typing import Annotated
from urllib.parse import parse_qsl

import httpx
from fastapi import Body, FastAPI, HTTPException
from fastapi.responses import HTMLResponse, RedirectResponse
from purchases import engine, purchases

app = FastAPI()
paidonce = httpx.Client(
    base_url=f"{os.environ['PAIDONCE_URL']}/v1",
    headers={"Authorization": f"Bearer {os.environ['PAIDONCE_API_TOKEN']}"},
)

OUTCOMES = {
    "paid": "Thank you! Your receipt is on its way.",
    "refunded": "This order was refunded.",
    "cancelled": "This order was cancelled.",
}


def page(body: str) -> HTMLResponse:
    return HTMLResponse(
        f"<!doctype html><title>Shop</title>{body}", 200, {"Cache-Control": "no-store"}
    )


@app.get("/")
def front() -> HTMLResponse:
    return page(
        '<form method="post" action="/checkout"><label>Email <input name="email" type="email" '
        "required></label> <button>Buy a teapot for 19.99 USD</button></form>"
    )


@app.post("/checkout")
def checkout(form: Annotated[bytes, Body()]) -> RedirectResponse:
    email = dict(parse_qsl(form.decode(errors="replace"))).get("email", "")
    if "@" not in email or not email.isprintable():
        raise HTTPException(422, "Give an email address.")
    order_id = str(uuid.uuid4())  # Nobody can guess it, so it may stand in a URL.
    with engine.begin() as connection:
        connection.execute(purchases.insert().values(order_id=order_id, email=email))
    terms = {"amount": "19.99", "currency": "USD"}
    paidonce.put(f"/orders/{order_id}", json=terms).raise_for_status()
    # A real shop opens the provider's checkout here, with the order id and this return address.
    return RedirectResponse(f"/return/{order_id}", 303)


@app.get("/return/{order_id}")
def come_back(order_id: uuid.UUID) -> HTMLResponse:
    """The browser polls this server, and only this server holds the API's token."""
    try:
        answer = paidonce.get(f"/orders/{order_id}")
        if answer.status_code == 404:
            raise HTTPException(404, "There is no such order.")
        status = answer.raise_for_status().json()["status"]
    except httpx.HTTPError:
        status = "open"  # Not knowing is no reason to say that the payment failed.
    if status in OUTCOMES:
        return page(f"<h1>{OUTCOMES[status]}</h1>")
    return page('<meta http-equiv="refresh" content="2"><h1>We are confirming your payment</h1>')
