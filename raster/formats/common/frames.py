"""Compressed blocks whose size is known, so that none can unpack to more."""

import zlib

from raster.extras import how_to_install, is_installed

_DAMAGED = "its compressed data is damaged"


def unpacked_frame(codec: str, packed: bytes | memoryview, size: int) -> bytes:
    """`codec` is "zlib", "lzma", "lz4" (a bare block) or "zstd". Raises ValueError unless `size` bytes come out."""
    data = _by_cramjam(codec, packed, size) if codec in ("lz4", "zstd") else _by_python(codec, packed, size)
    if len(data) != size:
        raise ValueError(_DAMAGED)
    return data


def _by_python(codec: str, packed: bytes | memoryview, size: int) -> bytes:
    import lzma

    try:
        unpacker = lzma.LZMADecompressor(memlimit=1 << 28) if codec == "lzma" else zlib.decompressobj()
        return unpacker.decompress(packed, size + 1)
    except (zlib.error, lzma.LZMAError):
        raise ValueError(_DAMAGED) from None


def _by_cramjam(codec: str, packed: bytes | memoryview, size: int) -> bytes:
    if not is_installed("scans"):
        raise ValueError(how_to_install("scans", f"its {codec} data"))
    import cramjam

    data = bytearray(size)
    try:
        if codec == "lz4":
            written = cramjam.lz4.decompress_block_into(bytes(packed), data, size)
        else:
            written = cramjam.zstd.decompress_into(packed, data)
    except cramjam.DecompressionError:
        raise ValueError(_DAMAGED) from None
    return bytes(memoryview(data)[:written])
