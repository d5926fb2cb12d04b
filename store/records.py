"""How the two largest records are stored: a payment's state, and an event's reading.

Each is JSON, compressed with zstd and `dictionary.txt`. Those that were stored before database
revision 0003 are plain JSON.
"""

from pathlib import Path

import msgspec
import zstandard

from rules.payments.records import Payment
from schemas.compression import Codec
from schemas.facts import Reading

_codec = Codec(Path(__file__).with_name("dictionary.txt"))
_to_json = msgspec.json.Encoder().encode
_payment = msgspec.json.Decoder(Payment).decode
_reading = msgspec.json.Decoder(Reading).decode


def encode(record: Payment | Reading) -> bytes:
    return _codec.compress(_to_json(record))


def json_of(stored: bytes) -> bytes:
    try:
        return _codec.decompress(stored) if stored.startswith(zstandard.FRAME_HEADER) else stored
    except zstandard.ZstdError:
        raise msgspec.DecodeError("the record is damaged") from None


def decode_payment(stored: bytes) -> Payment:
    return _payment(json_of(stored))


def decode_reading(stored: bytes) -> Reading:
    return _reading(json_of(stored))
