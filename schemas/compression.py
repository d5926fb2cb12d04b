"""Compressing small records, which shrink well only with a dictionary of what they have in common.

A record opens only with the very bytes that it was compressed with, so no dictionary ever changes.
"""

import threading
from pathlib import Path

import zstandard

_FAST = zstandard.ZstdCompressionParameters.from_level(
    -1, min_match=7, hash_log=15, write_content_size=True
)
"""Half the time of zstd's usual level, for a tenth more bytes."""


class Codec(threading.local):
    """Any thread may use it, since each gets a compressor of its own."""

    def __init__(self, dictionary: Path) -> None:
        shared = zstandard.ZstdCompressionDict(
            dictionary.read_bytes(), dict_type=zstandard.DICT_TYPE_RAWCONTENT
        )
        shared.precompute_compress(compression_params=_FAST)
        compressor = zstandard.ZstdCompressor(compression_params=_FAST, dict_data=shared)
        self.compress = compressor.compress
        self.decompress = zstandard.ZstdDecompressor(dict_data=shared).decompress
