"""Opens a sealed Kafka record, reads its notice, and prepares its row for the inbox."""

from msgspec import Struct

from providers import sources_of
from providers.base import Unreadable
from providers.reading import read_notice
from rules.payments.handing_back import still_ours
from rules.payments.timing import Arrival
from schemas.facts import Reading
from schemas.moments import microseconds, moment
from schemas.names import is_name, printable
from schemas.notices import Notice
from schemas.settings import Settings
from store import records
from store.inbox import READER, Row, Status
from store.positions import record_hash
from transport.sealing import Damaged, Sealer

UNKNOWN_SOURCE = "unknown"


class Delivery(Struct, gc=False):
    row: Row
    reading: Reading | None
    """None unless there is something to apply."""
    since: int | None = None
    """See `Notice.since`."""
    handed_back: bool = False
    """It came after the source's `live_until`, so it may hold less than an earlier delivery."""


class Opener:
    """For one thread at a time. It raises only `MissingKey`; any other fault parks the record."""

    def __init__(self, settings: Settings) -> None:
        self._open = Sealer(settings.sealing).open
        self._sources = sources_of(settings)
        self._scopes = {name: provider.scope for name, provider in self._sources.items()}
        self._mode = settings.mode
        self._ends = {
            name: microseconds(source.live_until)
            for name, source in settings.sources.items()
            if source.live_until
        }

    def open(self, record: bytes, now: int) -> Delivery:
        try:
            notice = self._open(record)
        except Damaged as error:
            return self._parked(record, Notice(UNKNOWN_SOURCE, now, record), Unreadable(str(error)))
        try:
            if notice.source not in self._sources:
                raise Unreadable(f"there is no source {notice.source} in the processor's settings")
            reading = read_notice(self._sources[notice.source], notice)
        except Unreadable as error:
            return self._parked(record, notice, error)
        except Exception as error:  # Its text may quote the body, so only its kind is kept.
            fault = Unreadable(f"the reader failed with {type(error).__name__}")
            return self._parked(record, notice, fault)

        whole = reading
        if notice.source in self._ends and not reading.ignored:
            arrival = Arrival(notice.origin, notice.received_at)
            reading = still_ours(reading, arrival, self._ends[notice.source])
        ignored = reading.ignored
        if reading.live is not None and reading.live != (self._mode == "live"):
            kind = "live" if reading.live else "test"
            ignored = f"a {kind} event, and this deployment is in {self._mode} mode"
        if ignored:
            row = self._row(record, notice, reading, "ignored", printable(ignored))
            return Delivery(row, None, None, reading is not whole)
        row = self._row(record, notice, reading, "processed", None)
        row.reading = records.encode(reading)
        return Delivery(row, reading, notice.since, reading is not whole)

    def _parked(self, record: bytes, notice: Notice, error: Unreadable) -> Delivery:
        event_id, payment_id, event_type = (
            name if name and is_name(name) else None
            for name in (error.event_id, error.payment_id, error.event_type)
        )
        event_id = event_id or f"unreadable-{record_hash(notice.body).hex()}"
        known = Reading(event_id, event_type or "", payment_id)
        return Delivery(self._row(record, notice, known, "parked", printable(str(error))), None)

    def _row(
        self, record: bytes, notice: Notice, reading: Reading, status: Status, error: str | None
    ) -> Row:
        return Row(
            reading.event_id, notice.source, reading.account, reading.event_type,
            self._scopes.get(notice.source, ""), reading.payment_id, status, notice.origin,
            1, 1, error, moment(notice.received_at), "", READER, None, record,
        )  # fmt: skip
