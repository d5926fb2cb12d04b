"""The calls under /v1."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from paidonce.api.access import Here, Segment, require_token
from paidonce.operations import accounts, alerts, events, orders, payments, status, subscriptions
from paidonce.operations.orders import Name
from paidonce.operations.pages import MAX_PAGE_SIZE, PAGE_SIZE, Page
from schemas.names import printable


class Error(BaseModel):
    error: str


router = APIRouter(
    prefix="/v1",
    dependencies=[Depends(require_token)],
    responses={"4XX": {"model": Error}, 503: {"model": Error}},
)

After = Annotated[int, Query(ge=0, lt=2**63, description="The `next` of the page before.")]
Limit = Annotated[int, Query(ge=1, le=MAX_PAGE_SIZE)]


class Why(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    reason: Annotated[str, Field(min_length=1, max_length=500), AfterValidator(printable)]
    by: Name = Field("api", description="Who decided.")


class Release(Why):
    order_id: Name | None = Field(None, description="The payment's own order, unless set.")


@router.put("/orders/{id}")
def register_order(here: Here, id: Segment, terms: orders.Terms) -> orders.OrderView:
    """Safe to repeat. 409 if it would change a paid or cancelled order."""
    return orders.register(here, id, terms)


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


@router.post("/payments/{source}/{id}/release", responses={202: {"model": payments.PaymentView}})
def release_payment(
    here: Here, source: Segment, id: Segment, why: Release, response: Response
) -> payments.PaymentView:
    """Credit its held money to an order. Safe to repeat. 202 while it waits for a processor."""
    task = payments.decide(
        here, source, id, "release", by=why.by, reason=why.reason, order_id=why.order_id
    )
    response.status_code = 200 if payments.wait_for(here, task) else 202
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


@router.get("/alerts")
def list_alerts(here: Here, after: After = 0, limit: Limit = PAGE_SIZE) -> Page[alerts.AlertView]:
    """Those that are open."""
    return alerts.open_alerts(here, after, limit)


@router.post("/alerts/{id}/resolve")
def resolve_alert(here: Here, id: Segment, why: Why) -> alerts.AlertView:
    return alerts.resolve(here, id, by=why.by, reason=why.reason)


@router.get("/events/{source}/{id}")
def get_event(here: Here, source: Segment, id: Segment) -> events.EventView:
    return events.get(here, source, id)


@router.post("/events/{source}/{id}/replay", responses={202: {"model": events.EventView}})
def replay_event(here: Here, source: Segment, id: Segment, response: Response) -> events.EventView:
    """Read its stored body again. Nothing is booked or published twice."""
    task = events.replay(here, source, id, by="api")
    response.status_code = 200 if payments.wait_for(here, task) else 202
    return events.get(here, source, id)


@router.get("/status")
def get_status(here: Here) -> status.StatusView:
    return status.get(here)
