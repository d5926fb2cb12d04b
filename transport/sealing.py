"""Notices hold buyers' details, so they are sealed wherever they rest.

A record is: the 4 bytes `PO\\x00\\x01`, a 4-byte key id, a 12-byte nonce, and then the notice as
MessagePack, compressed with zstd and encrypted with AES-256-GCM. The first 8 bytes are its
associated data.
"""

import hmac
import os

import msgspec
import zstandard
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from schemas.errors import Problem
from schemas.notices import Notice
from schemas.settings import SealingSettings

_MAGIC = b"PO\x00\x01"
HEADER_BYTES = 8
_MIN_KEY_LENGTH = 32
_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Notice).decode


class MissingKey(Problem):
    """The record is sound, and opens once its key is back. It must not be skipped."""


class Damaged(Exception):
    """No key will ever open this record."""


def key_id(record: bytes) -> str | None:
    """The name of the key that sealed it, which gives nothing of the key away."""
    return record[len(_MAGIC) : HEADER_BYTES].hex() if record.startswith(_MAGIC) else None


class Sealer:
    """For one thread at a time."""

    def __init__(self, sealing: SealingSettings) -> None:
        keys = [key.get_secret_value().encode() for key in sealing.keys]
        if not keys or min(map(len, keys)) < _MIN_KEY_LENGTH:
            raise Problem(
                f"sealing.keys needs a key of at least {_MIN_KEY_LENGTH} random characters; "
                "`paidonce init` or `openssl rand -hex 32` makes one"
            )
        self._ciphers = {
            _MAGIC + hmac.digest(key, b"id", "sha256")[:4]: AESGCM(
                hmac.digest(key, b"seal", "sha256")
            )
            for key in keys
        }
        self.headers = list(self._ciphers)
        """How the records of each key begin. The first key seals."""
        self._encrypt = self._ciphers[self.headers[0]].encrypt
        self._compress = zstandard.ZstdCompressor(level=-1).compress
        self._decompress = zstandard.ZstdDecompressor().decompress

    def seal(self, notice: Notice) -> bytes:
        nonce, header = os.urandom(12), self.headers[0]
        return header + nonce + self._encrypt(nonce, self._compress(_encode(notice)), header)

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
            return _decode(self._decompress(cipher.decrypt(record[8:20], record[20:], header)))
        except (InvalidTag, ValueError, zstandard.ZstdError, msgspec.DecodeError):
            raise Damaged("the record is damaged") from None
