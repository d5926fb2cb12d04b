"""Made-up histories that know their own outcome, from plain arithmetic and none of the rules.

A story is several scenarios. Each has orders and payments of its own, and all share the accounts.
"""

from hypothesis import strategies as st

from tests.rules import dated_scenarios, notices
from tests.rules.cases import order
from tests.rules.notices import BASIL, OLD, Sent, tx
from tests.rules.story import Story, accounts, cents, maybe, some, text


def card_sale(draw, story, name):
    """One Stripe payment, with refunds and perhaps a dispute."""
    paid, account, pi = draw(cents), draw(accounts), f"pi_{name}"
    kind = draw(st.sampled_from(["right", "right", "top-up", "wrong", "unknown"]))
    price = {"right": text(paid), "wrong": text(paid + 1)}.get(kind)
    if kind != "unknown":
        story.steps.append(order(name, price, account=account))
    reports = [say(paid, pi, name) for say in (notices.intent, notices.charge, notices.session)]
    noise = ["processing", "payment_failed", "amount_capturable_updated"]
    story.steps += some(draw, reports)
    story.steps += [notices.intent(paid, pi, name, step) for step in noise if draw(maybe)]

    refunded, failed = _refunds(draw, story, pi, paid)
    disputed, status = _dispute(draw, story, pi, paid)
    left = paid - refunded - disputed
    unowned = "held" if left > 0 else "earlier"
    story.comes("shop", account if kind in ("right", "top-up") else unowned, left)
    story.payments["shop", pi] = status or (
        "refunded" if refunded == paid else "partially_refunded" if refunded else "paid"
    )
    if kind != "unknown":
        story.ends(name, "open" if kind != "right" else "paid" if left > 0 else "refunded")
    story.alerts["refund_failed"] += failed if refunded < paid else 0
    story.alerts["reversal_exceeds_payment"] += left < 0
    story.alerts["amount_mismatch"] += kind == "wrong" and left > 0
    story.alerts["unknown_order"] += kind == "unknown" and left > 0


def _refunds(draw, story, pi, paid):
    """Stripe's running total counts a refund from when it is made until it fails."""
    total = refunded = failed = 0
    for number in range(draw(st.integers(0, 3))):
        if total == paid:
            break
        amount = draw(st.just(paid - total) | st.integers(1, paid - total))
        # A total cannot tell of a refund that only makes up for one that failed.
        fates = ["succeeded", "pending", "failed"] + ([] if failed else ["only in the total"])
        fate = draw(st.sampled_from(fates))
        said = {
            "succeeded": ["pending", "succeeded"][draw(maybe) :],
            "pending": ["pending"],
            "failed": ["pending", "succeeded", "failed"][draw(st.integers(0, 2)) :],
        }.get(fate, [])
        story.steps += [notices.refund(amount, state, f"re_{number}", pi) for state in said]
        story.steps.append(notices.refunded_total(total + amount, paid, pi))
        total += 0 if fate == "failed" else amount
        refunded += 0 if fate == "failed" else amount
        failed += fate == "failed"
        if fate == "only in the total":
            break
    return refunded, failed


def _dispute(draw, story, pi, paid):
    fate = draw(st.sampled_from([None, None, "inquiry", "withdrawn", "won", "lost"]))
    amount = draw(st.just(paid) | st.integers(1, paid + 10))
    out, back = (-amount, 1500), (amount, 0)
    opened = [("created", "needs_response", []), ("funds_withdrawn", "under_review", [out])]
    said = {
        None: [],
        "inquiry": [("created", "warning_needs_response", [])],
        "withdrawn": opened,
        "won": [*opened, ("closed", "won", [out]), ("funds_reinstated", "won", [out, back])],
        "lost": [*opened, ("closed", "lost", [out])],
    }[fate]
    story.steps += [notices.dispute(kind, state, amount, moves, pi) for kind, state, moves in said]
    story.comes("shop", "fees", -1500 if len(said) > 1 else 0)
    status = {"withdrawn": "disputed", "lost": "charged_back"}.get(fate)
    return amount if status else 0, status


def paid_several_times(draw, story, name):
    """Whichever payment wins, one pays the order and the others that stand are held."""
    price, account = draw(cents), draw(accounts)
    story.steps.append(order(name, text(price), account=account))
    standing = 0
    for number in range(draw(st.integers(2, 4))):
        pi, fate = f"pi_{name}_{number}", draw(st.sampled_from(["paid", "refunded", "failed"]))
        story.steps.append(notices.intent(price, pi, name))
        said = {"paid": [], "refunded": ["succeeded"], "failed": ["succeeded", "failed"]}[fate]
        story.steps += [notices.refund(price, state, pi=pi) for state in said]
        story.payments["shop", pi] = "refunded" if fate == "refunded" else "paid"
        story.alerts["refund_failed"] += fate == "failed"
        standing += fate != "refunded"
    story.comes("shop", account, price * min(standing, 1))
    story.comes("shop", "held", price * max(standing - 1, 0))
    story.alerts["order_paid_twice"] += max(standing - 1, 0)
    story.ends(name, "paid" if standing else "refunded")


def crypto_sale(draw, story, name):
    """Transfers in several spellings, some of which never confirm or leave the chain."""
    price, account, pay = draw(st.none() | cents), draw(accounts), f"pay_{name}"
    chain = draw(st.sampled_from(["bitcoin", "lightning", "ethereum", "tron", "xrp"]))
    story.steps.append(order(name, price and text(price), "USDT", account=account))
    arrived = stands = 0
    for number in range(draw(st.integers(1, 4))):
        amount, hash = draw(cents), tx(f"{name} {number}")

        def said(kind, minute, amount=amount, hash=hash):
            spelling = draw(st.sampled_from([hash, hash.upper(), f"0x{hash}"]))
            return notices.transfer(
                text(amount), spelling, draw(st.sampled_from([None, 1])), pay, name,
                kind=kind, chain=chain, currency="USDT", minute=minute, reversal_id=hash,
            )  # fmt: skip

        fate = draw(st.sampled_from(["stands", "stands", "dropped", "reorged", "mined again"]))
        story.steps += {
            "stands": lambda: [said("pending", 0), said("settled", 1), said("settled", 2)],
            "dropped": lambda: [said("pending", 0), said("reversed", 3)],
            "reorged": lambda: [said("settled", 1), said("reversed", 3)],
            "mined again": lambda: [said("settled", 1), said("reversed", 3), said("settled", 4)],
        }[fate]()
        arrived += amount if fate != "dropped" else 0
        stands += amount if fate in ("stands", "mined again") else 0

    credited = arrived if price is None else price if arrived >= price else 0
    story.comes("gateway", account, min(credited, stands), "USDT")
    story.comes("gateway", "held", stands - min(credited, stands), "USDT")
    if price and credited and not 0 < stands < price:
        story.ends(name, "paid" if stands else "refunded")
    else:
        story.ends(name, "open", was_paid=bool(price and credited))
    story.payments["gateway", pay] = "paid" if stands else "charged_back" if arrived else "pending"
    story.alerts["unconfirmed_transfer"] += not arrived
    story.alerts["transfer_reversed"] += stands < credited
    story.alerts["overpaid" if credited else "amount_mismatch"] += stands > credited


def contested_outputs(draw, story, name):
    """Payments that claim outputs of one batch. Each output is credited once, whoever wins it."""
    account, chain = draw(accounts), draw(st.sampled_from(["bitcoin", "ethereum"]))
    story.steps.append(order(name, None, "USDT", account=account))
    for index, amount in enumerate(draw(st.lists(cents, min_size=1, max_size=3))):
        claimants = draw(st.sets(st.sampled_from("abc"), min_size=1))
        story.steps += [
            notices.transfer(
                text(amount), tx(name), index, f"pay_{name}_{who}", name,
                chain=chain, currency="USDT",
            )
            for who in sorted(claimants)
        ]  # fmt: skip
        story.comes("gateway", account, amount, "USDT")
        if chain == "ethereum":  # A log index proves too little, so the rivals' money is held.
            story.comes("gateway", "held", amount * (len(claimants) - 1), "USDT")
        story.alerts["double_credit"] += len(claimants) - 1


def subscriber(draw, story, name):
    """A subscription's changes, and its renewals in either of Stripe's shapes or in both."""
    statuses = ["trialing", "active", "past_due", "unpaid", "paused", "canceled"]
    history = draw(st.lists(st.sampled_from(statuses), min_size=1, max_size=4, unique=True))
    history = history[: history.index("canceled") + 1] if "canceled" in history else history
    second = 0
    for before, status in zip([None, *history], history, strict=False):
        second += draw(st.integers(0, 1))
        version, was = draw(st.sampled_from([OLD, BASIL])), before and {"status": before}
        story.steps.append(notices.subscription(status, second, was, name, version=version))
    story.subscriptions[name] = history[-1].replace("canceled", "cancelled")

    for month in range(draw(st.integers(0, 2))):
        paid, pi, bill = draw(cents), f"pi_{name}_{month}", f"in_{name}_{month}"
        named = draw(st.sampled_from([None, "0", "1"]))  # It may inherit another's order id.
        if named:  # A basil intent does not say that it is a renewal's. Only its invoice does.
            story.paid_by_chance.add(named)
        old = [notices.intent(paid, pi, named, version=OLD, invoice=bill)]
        old.append(notices.invoice(paid, pi, name=bill))
        new = [notices.intent(paid, pi, named), notices.invoice(paid, name=bill)]
        new.append(notices.invoice_payment(pi, bill))
        story.steps += draw(st.sampled_from([old, new, old + new]))
        story.comes("shop", "customer:shop:cus_1", paid)
        story.payments["shop", pi] = "paid"


SCENARIOS = [card_sale, card_sale, paid_several_times, crypto_sale, contested_outputs, subscriber]
SCENARIOS += dated_scenarios.SCENARIOS


@st.composite
def stories(draw, least=1, most=5, scenarios=SCENARIOS):
    """A story, and its steps in batches: shuffled, with repeats under the same and new ids."""
    story = Story()
    for number in range(draw(st.integers(least, most))):
        draw(st.sampled_from(scenarios))(draw, story, str(number))
    chance = draw(st.randoms(use_true_random=True))
    sent = [step for step in story.steps if isinstance(step, Sent)]
    again = chance.choices(sent, k=len(sent) // 2)
    renamed = [step.under(f"{step.body['id']}_again") for step in again[::3]]
    steps = story.steps + again + renamed
    chance.shuffle(steps)
    steps += chance.sample(story.afterwards, len(story.afterwards))

    batches, odds_of_an_end = [], chance.choice([0, 0.3, 1])
    for step in steps:
        if not isinstance(step, Sent):
            batches.append(step)
        elif batches and isinstance(batches[-1], list) and chance.random() >= odds_of_an_end:
            batches[-1].append(step)
        else:
            batches.append([step])
    return story, batches
