"""The forms that change something. Each leads to a page that shows the result."""

from fastapi import APIRouter, Request, Response

from paidonce.api import refusals
from paidonce.api.access import Here
from paidonce.console.pages import filter_in
from paidonce.console.rendering import PageRoute, page, redirect
from paidonce.console.sessions import Change
from paidonce.operations import (
    Conflict,
    Invalid,
    NotFound,
    alerts,
    checked,
    held,
    payments,
    replays,
    reports,
)
from paidonce.operations.events import EventId
from paidonce.operations.orders import Name
from paidonce.operations.payments import Action
from paidonce.operations.people import Who, Why

router = APIRouter(route_class=PageRoute)


def _by(form: dict[str, str]) -> str:
    return checked(Who, by=form.get("by", "").strip() or "console").by


@router.post("/payment")
def decide(
    request: Request, here: Here, form: Change, source: Name, id: Name, action: Action
) -> Response:
    try:
        model = held.Release if action == "release" else held.Decided
        why = checked(
            model, **{name: form.get(name) for name in model.model_fields} | {"by": _by(form)}
        )
        task = held.decide(here, source, id, action, why)
    except (Conflict, Invalid, NotFound) as error:
        status, message = refusals.explain(error)
        refusal = {"action": action, "message": message, "form": form}
        return page(
            request, "payment", status, report=reports.get(here, source, id), refusal=refusal
        )
    done = action if payments.wait_for(here, task) else "queued"
    return redirect("/payment", source=source, id=id, done=done)


@router.post("/event")
def replay_one(here: Here, form: Change, source: Name, id: EventId) -> Response:
    task = replays.one(here, source, id, by=_by(form), supersede="supersede" in form)
    done = "replayed" if payments.wait_for(here, task) else "queued"
    return redirect("/event", source=source, id=id, done=done)


@router.post("/replay")
def replay_many(here: Here, form: Change) -> Response:
    wanted = filter_in(form)
    _, last_task = replays.many(here, wanted, by=_by(form), preview=False)
    done = "replayed" if payments.wait_for(here, last_task) else "queued"
    return redirect("/events", **wanted.model_dump(exclude={"until"}), done=done)


@router.post("/alerts")
def resolve(here: Here, form: Change, id: Name) -> Response:
    why = checked(Why, by=_by(form), reason=form.get("reason"))
    alerts.resolve(here, id, by=why.by, reason=why.reason)
    return redirect("/alerts", done="resolved")
