"""BTCPay's Greenfield API: one store's invoices, and their transfers."""

import time
from collections.abc import Iterator

import msgspec
from msgspec import Raw

from providers.answers import decode_reply, get_if_known
from providers.api import Api, ApiError, Query, segment
from providers.base import Line, Verified
from providers.btcpay import shapes, transfers
from providers.btcpay.settings import BTCPaySettings
from providers.reading import BAD_CONTENT
from schemas.moments import SECOND

PAGE_SIZE = 100

_Found = tuple[shapes.Listed, Raw, Raw]
"""An invoice's outline, the whole of it, and its payment methods."""


class Store:
    def __init__(self, api: Api, settings: BTCPaySettings) -> None:
        self._api = api
        self._settings = settings
        self._path = f"/api/v1/stores/{segment(settings.store_id)}/invoices"
        # Taken before any call, so that a transfer which confirms meanwhile is the later news.
        self._asked_at = time.time_ns() // 1000

    def invoice(self, invoice_id: str, question: str | None = None) -> list[Verified]:
        reply = get_if_known(self._api, f"{self._path}/{segment(invoice_id)}")
        if reply is None:
            return []
        outline = decode_reply(reply, shapes.Listed)
        return [self._answer((outline, Raw(reply), self._methods(outline.id)), question)]

    def invoices_of(self, order_id: str) -> list[Verified]:
        if self._settings.order_key != "orderId":
            return []  # BTCPay can search by no other key.
        return [self._answer(found) for found in self._list({"orderId": order_id})]

    def paid_invoices(self, since_seconds: int, until_seconds: int) -> Iterator[Verified]:
        """Those that had a transfer in the period. A settled invoice can be paid again."""
        for found in self._open_during(since_seconds, until_seconds):
            outline, _, methods = found
            payments = [p for m in decode_reply(methods, list[shapes.Method]) for p in m.payments]
            if outline.created_time >= since_seconds:
                is_news = bool(payments) or outline.additional_status == "Marked"
            else:
                is_news = any((p.received_date or 0) >= since_seconds for p in payments)
            if is_news:
                yield self._answer(found)

    def lines(self, since_seconds: int, until_seconds: int) -> Iterator[Line]:
        for outline, _, methods in self._open_during(since_seconds, until_seconds):
            for method in decode_reply(methods, list[shapes.Method]):
                for payment in method.payments:
                    at = payment.received_date or outline.created_time
                    if payment.status == "Settled" and since_seconds <= at < until_seconds:
                        yield self._line(outline.id, method.method, payment, at * SECOND)

    def _line(self, invoice_id: str, method: str, payment: shapes.Payment, at: int) -> Line:
        try:
            capture = transfers.capture(method, payment, self._settings.network, at)
        except BAD_CONTENT as error:
            raise ApiError(f"BTCPay lists a transfer that cannot be read: {error}") from None
        return Line(invoice_id, "payment", capture.amount, capture.currency, at)

    def _open_during(self, since_seconds: int, until_seconds: int) -> Iterator[_Found]:
        """BTCPay selects only by when an invoice was made. A fixed end keeps its offsets still."""
        start = max(0, since_seconds - self._settings.invoice_days * 86400)
        return self._list({"startDate": start, "endDate": until_seconds})

    def _list(self, selection: Query) -> Iterator[_Found]:
        query = {**selection, "includeArchived": "true", "includePaymentMethods": "true"}
        skip, previous_ids = 0, None
        while True:
            reply = self._api.get(self._path, {**query, "skip": skip, "take": PAGE_SIZE})
            page = [
                (decode_reply(item, shapes.Listed), item) for item in decode_reply(reply, list[Raw])
            ]
            ids = [outline.id for outline, _ in page]
            if ids == previous_ids:
                raise ApiError("BTCPay gives the same page of invoices again")
            for outline, item in page:
                yield outline, item, self._methods_of_listed(outline)
            if len(page) < PAGE_SIZE:
                return
            skip, previous_ids = skip + len(page), ids

    def _methods_of_listed(self, outline: shapes.Listed) -> Raw:
        """An older server lists no payment methods, and a list may omit invalid transfers."""
        if bytes(outline.payment_methods) != b"null" and outline.status != "Invalid":
            return outline.payment_methods
        if outline.status in ("New", "Expired") and outline.additional_status == "None":
            return Raw(b"[]")
        return self._methods(outline.id)

    def _methods(self, invoice_id: str) -> Raw:
        path = f"{self._path}/{segment(invoice_id)}/payment-methods"
        reply = self._api.get(path, {"onlyAccountedPayments": "false"})
        decode_reply(reply, list[Raw])
        return Raw(reply)

    def _answer(self, found: _Found, question: str | None = None) -> Verified:
        outline, invoice, methods = found
        fetched = shapes.Fetched(
            invoice=invoice, methods=methods, asked_at=self._asked_at, question=question
        )
        return Verified(outline.id, msgspec.json.encode(fetched))
