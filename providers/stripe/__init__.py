"""Stripe: snapshot events of any API version."""

import msgspec

from providers.base import MadeUp, Provider, Request, Verified
from providers.signatures import Tolerance, header_fields, hex_hmac, require_fresh, require_match
from providers.stripe import events, made_up
from schemas.facts import Reading
from schemas.settings import SourceSettings

_SIGNATURE = "stripe-signature"


class StripeSettings(SourceSettings):
    tolerance_seconds: Tolerance = 300


class Stripe(Provider[StripeSettings]):
    settings_type = StripeSettings
    headers = (_SIGNATURE,)
    events_to_enable = (
        "payment_intent.*",
        "charge.*",
        "charge.dispute.*",
        "refund.*",
        "checkout.session.*",
        "invoice.paid",
        "invoice_payment.paid",
        "customer.subscription.*",
    )

    def verify(self, request: Request, now_seconds: int) -> list[Verified]:
        header = request.headers.get(_SIGNATURE, "")
        fields = header_fields(header, ",")
        sent_at = fields.get("t", [""])[0]
        signed = f"{sent_at}.".encode() + request.body
        require_match((hex_hmac(key, signed) for key in self.secrets), fields.get("v1", ()))
        require_fresh(sent_at, now_seconds, self.settings.tolerance_seconds)
        return [Verified(events.key_of(request.body), request.body, f"Stripe-Signature: {header}")]

    def read(self, body: bytes) -> Reading:
        return events.read(body, self.settings.order_key)

    def make_up(self, event: MadeUp, now_seconds: int) -> Request:
        payload = made_up.event(event, self.settings.order_key, now_seconds)
        return self.sign(msgspec.json.encode(payload), now_seconds)

    def sign(self, body: bytes, now_seconds: int) -> Request:
        signature = hex_hmac(self.secrets[0], b"%d.%b" % (now_seconds, body))
        return Request(body, {_SIGNATURE: f"t={now_seconds},v1={signature}"})
