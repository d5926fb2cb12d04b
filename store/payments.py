"""A payment's row: its state, and the columns that repeat parts of it for queries."""

from collections.abc import Sequence

from rules.payments import other_ids
from rules.payments.records import Payment
from schemas.facts import Customer, Fee, Merchant
from schemas.moments import moment
from schemas.money import to_text
from schemas.names import HELD
from store import records

COLUMNS = (
    "payment_id text, scope text, source text, status text, order_id text, customer text, "
    "holds bool, owed_back bool, waits text, place int8, watching text[], "
    "other_ids text[], amount text, currency text, moved_at timestamptz, version int4, "
    "earlier bool, is_history bool, fee_known bool, refunded numeric, held numeric, "
    "tax numeric, merchant text, state bytea"
)


def row_of(tax_account: str, payment: Payment) -> Sequence[object]:
    customers, merchants, fee_known = [], [], False
    for fact in payment.facts:
        if type(fact) is Customer:
            customers.append(fact.id)
        elif type(fact) is Merchant and not fact.own:
            merchants.append(fact.id)
        elif type(fact) is Fee and not fact.of_dispute:
            fee_known = True
    held = tax = 0
    holds = False
    for booked in payment.booked:
        holds |= HELD in booked.accounts
        if booked.currency == payment.currency and booked.movement != "kept_tax":
            held += booked.accounts.get(HELD, 0)
            tax += booked.accounts.get(tax_account, 0)
    holds = holds and any(amount > 0 for amount in payment.held().values())
    place, timing = payment.place, payment.timing
    times = [when.at for when in timing.moments.values() if when.at] if timing else ()
    return (
        payment.id, payment.scope, payment.source, payment.status, payment.order_id,
        min(customers) if customers else None, holds, holds and payment.is_owed_back(),
        place and place.kind, place and place.number, payment.watching,
        other_ids.of(payment) or None, to_text(payment.captured, "") if payment.captured else None,
        payment.currency, moment(min(times)) if times else None, payment.version, payment.earlier,
        payment.quiet and timing is not None and timing.imported, fee_known,
        payment.refunded or None, held if held > 0 else None, tax or None,
        min(filter(None, merchants), default="") if merchants else None, records.encode(payment),
    )  # fmt: skip
