"""Help with reading a provider's JSON, and the check that every reading passes."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec

from providers.base import Unreadable
from schemas.chains import BadTransfer
from schemas.facts import DisputeMove, Fee, Reading
from schemas.money import BadMoney
from schemas.names import MAX_LENGTH, is_name

MALFORMED = (msgspec.DecodeError, UnicodeError, RecursionError)
"""What decoding a body can raise."""
BAD_CONTENT = (*MALFORMED, BadMoney, BadTransfer)
"""Errors whose message names a field or an amount, and so is fit for `Unreadable`."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_YEAR_9000 = 221_845_392_000_000_000
_NAMES = ("id", "order_id", "ref", "reference", "invoice_id", "dispute_id", "customer")
_AMOUNTS = ("amount", "total", "due")
_TIMES = ("at", "period_end", "previous_period_end")


def microseconds(moment: datetime) -> int:
    """Since the Unix epoch. A time with no zone is taken as UTC."""
    aware = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return (aware - _EPOCH) // timedelta(microseconds=1)


def checked(reading: Reading) -> Reading:
    """Refuse a reading that could not be stored, or that would move money the wrong way."""
    try:
        _name(reading.event_id)
        _name(reading.event_type)
        _name(reading.account or None)
        _name(reading.payment_id)
        _time(reading.occurred_at)
        if reading.facts and reading.payment_id is None:
            raise ValueError("the event names no payment")
        for part in (*reading.facts, reading.subscription, reading.invoice):
            for field, check in _checks_of(type(part)):
                check(getattr(part, field))
    except ValueError as error:
        raise Unreadable(str(error), reading.event_id, reading.payment_id) from None
    return reading


def _name(text: str | None) -> None:
    if text is not None and not is_name(text):
        raise ValueError(f"an id must be 1 to {MAX_LENGTH} printable characters")


def _names(texts: tuple[str, ...] | None) -> None:
    for text in texts or ():
        _name(text)


def _amount(amount: int | None) -> None:
    if amount is not None and amount < 0:
        raise ValueError("an amount is negative")


def _time(at: int | None) -> None:
    if at is not None and not 0 <= at < _YEAR_9000:
        raise ValueError("a time is out of range")


_checks: dict[type, list[tuple[str, Callable[[Any], None]]]] = {}


def _checks_of(kind: type) -> list[tuple[str, Callable[[Any], None]]]:
    if kind not in _checks:
        by_field: dict[str, Callable[[Any], None]] = {
            **dict.fromkeys(_NAMES, _name),
            **dict.fromkeys(() if kind in (Fee, DisputeMove) else _AMOUNTS, _amount),
            **dict.fromkeys(_TIMES, _time),
            **dict.fromkeys(("plans", "previous_plans"), _names),
        }
        fields = getattr(kind, "__struct_fields__", ())
        _checks[kind] = [(field, by_field[field]) for field in fields if field in by_field]
    return _checks[kind]
