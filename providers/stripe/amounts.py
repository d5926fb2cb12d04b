"""Stripe's minor units, which depart from ISO 4217 for three currencies."""

from schemas import money

_DECIMALS = {"MGA": 0, "ISK": 2, "UGX": 2}


def from_stripe(minor: int, currency: str) -> tuple[int, str]:
    """The amount and the currency's code."""
    code = money.currency_code(currency)
    if code in money.CRYPTO:
        raise money.BadMoney(f"Stripe's minor unit for {code} is not known")
    return money.from_minor(minor, code, _DECIMALS.get(code)), code


def to_stripe(amount: int, code: str) -> int:
    return money.to_minor(amount, code, _DECIMALS.get(code))
