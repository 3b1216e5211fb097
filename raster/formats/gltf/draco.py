"""Draco data, decoded by DracoPy. The library allocates whatever the data claims, so its counts are read first."""

import io
from typing import Any

from raster.arrays import Array
from raster.extras import how_to_install
from raster.formats.common.budget import Budget

NAME = "KHR_draco_mesh_compression"
_BYTES_PER_COUNT = 32
"""Roughly what the decoder holds for each vertex and each face."""
_HAS_METADATA = 0x80


def decode(data: bytes, ids: dict[str, int], budget: Budget) -> tuple[dict[str, Array], Array | None]:
    """The attributes that `ids` names and numbers, and flat triangles, or None for a point cloud."""
    try:
        import DracoPy
    except ImportError:
        raise ValueError(how_to_install("draco", NAME)) from None

    budget.spend(_BYTES_PER_COUNT * _claimed(data), f"its {NAME} data")
    try:
        decoded: Any = DracoPy.decode(data)
    except Exception as error:  # The library's own exceptions share no base.
        raise ValueError(f"its {NAME} data is damaged ({error})") from None
    attributes = {}
    for name, number in ids.items():
        attribute = decoded.get_attribute_by_unique_id(number)
        if attribute is None or attribute["data"] is None:
            raise ValueError(f"its {NAME} data has no {name}")
        attributes[name] = attribute["data"].reshape(len(attribute["data"]), -1)
    return attributes, decoded.faces.ravel() if isinstance(decoded, DracoPy.DracoMesh) else None


def _claimed(data: bytes) -> int:
    """The number of vertices plus the number of faces."""
    if len(data) < 11 or data[:5] != b"DRACO":
        raise ValueError(f"its {NAME} data is damaged (it has no header)")
    major, minor, is_mesh, is_edgebreaker, _, flags = data[5:11]
    if (major, minor) < (2, 2):
        raise ValueError(f"its {NAME} data is of version {major}.{minor}, and glTF needs 2.2")
    stream = io.BytesIO(data[11:])
    if flags & _HAS_METADATA:
        for _ in range(_varint(stream)):
            _varint(stream)
            _skip_metadata(stream)
        _skip_metadata(stream)
    if not is_mesh:
        return int.from_bytes(stream.read(4), "little")
    stream.read(1 if is_edgebreaker else 0)
    return _varint(stream) + _varint(stream)


def _skip_metadata(stream: io.BytesIO) -> None:
    """A block is named values, then named blocks."""
    blocks = 1
    while blocks:
        for _ in range(_varint(stream)):
            stream.read(int.from_bytes(stream.read(1)))
            stream.read(_varint(stream))
        blocks += _varint(stream) - 1
        if blocks:
            stream.read(int.from_bytes(stream.read(1)))


def _varint(stream: io.BytesIO) -> int:
    value = 0
    for shift in range(0, 35, 7):
        if not (byte := stream.read(1)):
            break
        value |= (byte[0] & 127) << shift
        if byte[0] < 128:
            return value
    raise ValueError(f"its {NAME} data is damaged (a count has no end)")
