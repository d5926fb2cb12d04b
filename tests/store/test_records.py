"""Compressed records: they open again, since their dictionaries never change."""

from hashlib import sha256
from pathlib import Path

import msgspec
import pytest

from schemas.facts import Reading
from store import records

ROOT = Path(__file__).parents[2]
DICTIONARIES = {
    "store": "7c72f5ad294e2f2d82ff62b7580010d1a521467379def2a09187d5f0ee2e9670",
    "transport": "3bf1d820926efd098aced142181c7ad7edf72a82d65657997fa1c27c01aaf99f",
}


@pytest.mark.parametrize("package", DICTIONARIES)
def test_a_released_dictionary_is_never_edited(package):
    digest = sha256((ROOT / package / "dictionary.txt").read_bytes()).hexdigest()
    assert digest == DICTIONARIES[package], "stored records would no longer open"


def test_a_record_opens_compressed_or_not_and_a_damaged_one_is_refused():
    reading = Reading("evt_1", "payment_intent.succeeded", "pi_é")
    stored = records.encode(reading)

    assert records.decode_reading(stored) == reading
    assert records.decode_reading(msgspec.json.encode(reading)) == reading
    with pytest.raises(msgspec.DecodeError):
        records.decode_reading(stored[:-3])
