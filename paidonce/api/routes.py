"""The calls under /v1 that a shop's own code makes."""

from fastapi import APIRouter, Request

from paidonce.api.access import Here, Segment
from paidonce.api.parameters import After, Limit
from paidonce.operations import accounts, orders, payments, status, subscriptions
from paidonce.operations.orders import Name
from paidonce.operations.pages import PAGE_SIZE, Page
from paidonce.operations.registrar import Registrar

router = APIRouter(tags=["Orders and money"])


@router.put("/orders/{id}")
async def register_order(request: Request, id: Segment, terms: orders.Terms) -> orders.OrderView:
    """Safe to repeat. 409 if it would change a paid or cancelled order."""
    registrar: Registrar = request.app.state.registrar
    return await registrar.register(id, terms)


@router.get("/orders/{id}")
def get_order(here: Here, id: Segment) -> orders.OrderView:
    return orders.get(here, id)


@router.post("/orders/{id}/cancel")
def cancel_order(here: Here, id: Segment) -> orders.OrderView:
    """Safe to repeat. 409 if it is paid."""
    return orders.cancel(here, id)


@router.get("/payments/{source}/{id}")
def get_payment(here: Here, source: Segment, id: Segment) -> payments.PaymentView:
    """What the provider says, wherever the money was placed."""
    return payments.get(here, source, id)


@router.get("/subscriptions/{source}/{id}")
def get_subscription(here: Here, source: Segment, id: Segment) -> subscriptions.SubscriptionView:
    return subscriptions.get(here, source, id)


@router.get("/customers/{source}/{id}")
def get_customer(here: Here, source: Segment, id: Segment) -> subscriptions.CustomerView:
    """Whether this customer is entitled, and through which subscriptions."""
    return subscriptions.customer(here, source, id)


@router.get("/accounts/{account}")
def get_account(here: Here, account: Segment) -> accounts.AccountView:
    return accounts.get(here, account)


@router.get("/entries")
def list_entries(
    here: Here, account: Name | None = None, after: After = 0, limit: Limit = PAGE_SIZE
) -> Page[accounts.EntryView]:
    return accounts.entries(here, account, after, limit)


@router.get("/status")
def get_status(here: Here) -> status.StatusView:
    return status.get(here)
