"""What a notice says, as short phrases for people."""

from schemas import facts
from schemas.facts import Fact, Reading
from schemas.money import show


def phrases(reading: Reading) -> list[str]:
    said = [phrase for fact in reading.facts if (phrase := _of_money(fact) or _of_the_rest(fact))]
    if invoice := reading.invoice:
        said.append(f"invoice {invoice.id} is paid: {show(invoice.amount, invoice.currency)}")
    if subscription := reading.subscription:
        said.append(f"subscription {subscription.id} is {subscription.status}")
    return said


def _of_money(fact: Fact) -> str | None:
    match fact:
        case facts.Captured(total=int(total), currency=str(currency)):
            return f"captured {show(total, currency)} in total{_proof(fact)}"
        case facts.Captured():
            return f"captured the order's amount{_proof(fact)}"
        case facts.Capture():
            return f"received {show(fact.amount, fact.currency)}{_proof(fact)}"
        case facts.CaptureFailed():
            return f"capture {fact.id} failed"
        case facts.Refund():
            return f"refund {fact.id} of {show(fact.amount, fact.currency)}: {fact.state}"
        case facts.RefundedTotal() if fact.total:
            return f"refunded {show(fact.total, fact.currency)} in total"
        case facts.Undone():
            return "all that was captured went back"
        case facts.Released():
            return "an authorisation was freed"
        case facts.Dispute():
            return f"dispute {fact.id} over {show(fact.amount, fact.currency)}: {fact.stage}"
        case facts.DisputeMove():
            way = "took" if fact.amount > 0 else "gave back"
            return f"dispute {fact.dispute_id} {way} {show(abs(fact.amount), fact.currency)}"
        case facts.Reorg():
            return f"transfer {fact.transfer} left the chain"
        case facts.Fee():
            return f"fee of {show(fact.amount, fact.currency)}"
    return None


def _proof(fact: facts.Capture | facts.Captured) -> str:
    reference = f", reference {fact.reference}" if fact.reference else ""
    return reference + (f", by transfer {fact.transfer}" if fact.transfer else "")


def _of_the_rest(fact: Fact) -> str | None:
    match fact:
        case facts.Progress():
            return f"the payment is {fact.stage}"
        case facts.TransferSeen():
            return "a transfer is on its way"
        case facts.NamesOrder():
            return f"for order {fact.order_id}"
        case facts.KnownAs():
            return f"also known as {fact.ref}"
        case facts.Price():
            price, due = show(fact.amount, fact.currency), show(fact.due, fact.due_currency)
            return f"{due} settles a price of {price}" if due != price else None
        case facts.Customer():
            return f"from customer {fact.id}"
        case facts.Billed():
            return "renews a subscription" if fact.renewal else "settles an invoice"
        case facts.Hold() | facts.Attention():
            return fact.message
        case facts.Question():
            return "the provider's API must be asked"
        case facts.Answer():
            return "the provider's API has answered"
    return None
