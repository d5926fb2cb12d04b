"""Notices hold buyers' details, so they are sealed wherever they rest.

A record is: the 4 bytes `PO\\x00\\x02`, a 4-byte key id, a 12-byte nonce, and then the notice as
MessagePack, compressed with zstd and `dictionary.txt`, and encrypted with AES-256-GCM. The first 8
bytes are its associated data. Format `PO\\x00\\x01` differs only in using no dictionary.
"""

import hmac
import os
from pathlib import Path

import msgspec
import zstandard
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from schemas.compression import Codec
from schemas.errors import Problem
from schemas.notices import Notice
from schemas.settings import SealingSettings

_FORMATS = b"PO\x00\x02", b"PO\x00\x01"
"""The first one is written."""
HEADER_BYTES = 8
_MIN_KEY_LENGTH = 32
_codec = Codec(Path(__file__).with_name("dictionary.txt"))
_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Notice).decode


class MissingKey(Problem):
    """The record is sound, and opens once its key is back. It must not be skipped."""


class Damaged(Exception):
    """No key will ever open this record."""


def key_id(record: bytes) -> str | None:
    """The name of the key that sealed it, which gives nothing of the key away."""
    return record[4:HEADER_BYTES].hex() if record.startswith(_FORMATS) else None


class Sealer:
    def __init__(self, sealing: SealingSettings) -> None:
        keys = [key.get_secret_value().encode() for key in sealing.keys]
        if not keys or min(map(len, keys)) < _MIN_KEY_LENGTH:
            raise Problem(
                f"sealing.keys needs a key of at least {_MIN_KEY_LENGTH} random characters; "
                "`paidonce init` or `openssl rand -hex 32` makes one"
            )
        ciphers = {
            hmac.digest(key, b"id", "sha256")[:4]: AESGCM(hmac.digest(key, b"seal", "sha256"))
            for key in keys
        }
        self._ciphers = {form + name: own for name, own in ciphers.items() for form in _FORMATS}
        self.headers = [_FORMATS[0] + name for name in ciphers]
        """How a new record of each key would begin. The first key seals."""
        self._encrypt = self._ciphers[self.headers[0]].encrypt

    def seal(self, notice: Notice) -> bytes:
        nonce, header = os.urandom(12), self.headers[0]
        return header + nonce + self._encrypt(nonce, _codec.compress(_encode(notice)), header)

    def open(self, record: bytes) -> Notice:
        header = record[:HEADER_BYTES]
        cipher = self._ciphers.get(header)
        if cipher is None:
            if key_id(header) and len(record) > 36:
                raise MissingKey(
                    f"a notice was sealed with key {key_id(header)}, which is not in "
                    "sealing.keys; add that key back"
                )
            raise Damaged("the record is not a sealed notice")
        try:
            return _decode(_codec.decompress(cipher.decrypt(record[8:20], record[20:], header)))
        except (InvalidTag, ValueError, zstandard.ZstdError, msgspec.DecodeError):
            raise Damaged("the record is damaged") from None
