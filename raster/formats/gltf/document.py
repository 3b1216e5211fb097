"""A glTF file's JSON, and the buffers and accessors under it."""

import base64
import json
import re
import struct
from typing import Any
from urllib.parse import unquote

import numpy as np

from raster.arrays import Array
from raster.extras import how_to_install
from raster.formats.common.corners import as_indices
from raster.formats.common.side_files import locate, read_side_file
from raster.formats.source import Source, quoted

Json = dict[str, Any]

_MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")
_EXTENSIONS = (
    *_MESHOPT,
    "EXT_mesh_gpu_instancing",
    "KHR_animation_pointer",
    "KHR_draco_mesh_compression",
    "KHR_mesh_quantization",
    "KHR_node_visibility",
)
_OF_LOOKS = re.compile(r"_(materials|texture|lights|xmp)(_|$)")
"""Extensions that leave the geometry alone. The model is worth showing without one, even if it is required."""
_NUMBERS = (int, float)
_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5124: "<i4", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


def extension(item: Json, name: str) -> Json | None:
    found: Json | None = (item.get("extensions") or {}).get(name)
    return found


def whole(item: Json, name: str, default: int | None = None) -> int:
    """A count, a size or an offset."""
    value = item[name] if default is None else item.get(name, default)
    if not (type(value) in _NUMBERS and value >= 0 and value % 1 == 0):
        raise ValueError(f"its {name} must be a whole number, not {quoted(value)}")
    return int(value)


def as_floats(values: Array, normalized: bool) -> Array:
    if values.dtype.kind == "f":
        return values
    floats = values.astype(np.float32)
    return np.maximum(floats / np.float32(np.iinfo(values.dtype).max), -1) if normalized else floats


def element_of(accessor: Json) -> tuple[np.dtype[Any], int]:
    """The type of its numbers, and how many make a row."""
    return np.dtype(_COMPONENTS[accessor["componentType"]]), _WIDTHS[accessor["type"]]


class Document:
    """Buffers, views and accessors are read when first asked for, and once."""

    def __init__(self, source: Source) -> None:
        self.source = source
        text, self._binary_chunk = _unpack(source) if source.data[:4] == b"glTF" else (source.text, None)
        self.json = _parse(source, text)
        self._buffers: dict[int, memoryview] = {}
        self._views: dict[int, memoryview] = {}
        self._accessors: dict[int, Array] = {}

    def item(self, kind: str, index: Any) -> Json:
        items = self.json.get(kind, ())
        if not (type(index) in _NUMBERS and 0 <= index < len(items) and index % 1 == 0):
            raise ValueError(f"it names {kind}[{json.dumps(index)[:40]}], but there are {len(items)}, numbered from 0")
        found: Json = items[int(index)]
        return found

    def fetch(self, uri: str) -> bytes:
        """The contents of a data URI or of a side file."""
        if uri[:5].lower() == "data:":
            return base64.b64decode(unquote(uri.partition(",")[2]) + "==")
        return read_side_file(self.source, locate(self.source, unquote(uri)))

    def view(self, index: int) -> memoryview:
        view = self.item("bufferViews", index)
        if index not in self._views:
            with self.source.place(f"bufferViews[{index}]"):
                self._views[index] = ("extensions" in view and self._decompressed(view)) or self._slice(view)
        return self._views[index]

    def buffer(self, index: int) -> memoryview:
        buffer = self.item("buffers", index)
        if index not in self._buffers:
            data = self.fetch(buffer["uri"]) if "uri" in buffer or self._binary_chunk is None else self._binary_chunk
            self._buffers[index] = memoryview(data)
        return self._buffers[index]

    def _slice(self, view: Json) -> memoryview:
        index, start, size = view["buffer"], whole(view, "byteOffset", 0), whole(view, "byteLength")
        if start + size > (held := len(self.buffer(index))):
            buffer = self.item("buffers", index)
            name = quoted(buffer["uri"]) if buffer.get("uri", "data:")[:5] != "data:" else f"buffers[{index}]"
            raise ValueError(f"{name} is cut short: it has {held:,} bytes, and {start + size:,} are needed")
        return self._buffers[index][start : start + size]

    def _decompressed(self, view: Json) -> memoryview | None:
        for name in _MESHOPT:
            if packed := extension(view, name):
                return self._meshopt(packed, name)
        return None

    def _meshopt(self, packed: Json, name: str) -> memoryview | None:
        try:
            import meshopt
        except ImportError:
            if name not in self.json.get("extensionsRequired", ()):
                return None
            raise ValueError(how_to_install("meshopt", name)) from None
        count, stride = whole(packed, "count"), whole(packed, "byteStride")
        self.source.budget.spend(count * stride, "this view")
        data = bytes(self._slice(packed))
        try:
            rows = meshopt.decode_gltf_buffer(data, count, stride, packed["mode"], packed.get("filter", "NONE"))
        except RuntimeError as error:
            raise ValueError(f"its {name} data is damaged ({error})") from None
        return memoryview(rows.tobytes())

    def accessor(self, index: int) -> Array:
        """(count, width), in the type that the file stores."""
        accessor = self.item("accessors", index)
        if index not in self._accessors:
            with self.source.place(f"accessors[{index}]"):
                self._accessors[index] = self._read_accessor(accessor)
        return self._accessors[index]

    def floats(self, index: int) -> Array:
        return as_floats(self.accessor(index), self.item("accessors", index).get("normalized", False))

    def _read_accessor(self, accessor: Json) -> Array:
        (kind, width), count = element_of(accessor), whole(accessor, "count")
        shape = count, width
        self.source.budget.spend(count * shape[1] * kind.itemsize, "this accessor")
        values = self._array(accessor, kind, shape) if "bufferView" in accessor else np.zeros(shape, kind)
        if sparse := accessor.get("sparse"):
            changed, row_kind = whole(sparse, "count"), np.dtype(_COMPONENTS[sparse["indices"]["componentType"]])
            rows, wrong = as_indices(self._array(sparse["indices"], row_kind, (changed, 1))[:, 0], count)
            if wrong is not None:
                raise ValueError(f"a sparse index is past its {count:,} rows")
            values = values.copy()
            values[rows] = self._array(sparse["values"], kind, (changed, shape[1]))
        return values

    def _array(self, where: Json, kind: np.dtype[Any], shape: tuple[int, int]) -> Array:
        data, offset = self.view(where["bufferView"]), whole(where, "byteOffset", 0)
        size = shape[1] * kind.itemsize
        stride = whole(self.item("bufferViews", where["bufferView"]), "byteStride", 0) or size
        if (needed := offset + (shape[0] - 1) * stride + size) > len(data):
            raise ValueError(f"it needs {needed:,} bytes, but its view has {len(data):,}")
        if stride == size and (packed := np.ndarray(shape, kind, data, offset)).flags.aligned:
            return packed
        rows: Array = np.ndarray(shape[0], f"V{size}", data, offset, (stride,))
        return rows.copy().view(kind).reshape(shape)


def _unpack(source: Source) -> tuple[str, memoryview | None]:
    """The JSON and binary chunks of a .glb file."""
    data = source.data
    version, length = struct.unpack("<II", data[4:12].ljust(8, b"\xff"))
    if len(data) >= 12 and version != 2:
        raise source.error(f"this is glTF version {version}, and only version 2 can be read")
    chunks: dict[bytes, memoryview] = {}
    offset = 12
    while offset + 8 <= min(length, len(data)) and len(chunks) < 2:
        size, kind = struct.unpack_from("<I4s", data, offset)
        chunks.setdefault(kind, memoryview(data)[offset + 8 : offset + 8 + size])
        offset += 8 + size
    if offset > len(data) or (length > len(data) and len(chunks) < 2):
        raise source.error(f"the file is cut short, at byte {len(data):,} of {max(length, offset):,}")
    if b"JSON" not in chunks:
        raise source.error("there is no JSON chunk at byte 12")
    return str(chunks[b"JSON"], "utf-8-sig", "replace").rstrip("\0"), chunks.get(b"BIN\0")


def _without_nulls(pairs: list[tuple[str, Any]]) -> Json:
    """Exporters that serialize their own objects write null for what they mean to leave out."""
    return {name: value for name, value in pairs if value is not None}


def _parse(source: Source, text: str) -> Json:
    try:
        document: Json = json.loads(text, strict=False, object_pairs_hook=_without_nulls if "null" in text else None)
    except json.JSONDecodeError as error:
        is_cut = text.lstrip().startswith("{") and (not text.rstrip().endswith("}") or error.pos >= len(text.rstrip()))
        cause = "the file is cut short" if is_cut else f"this is not glTF's JSON: {error.msg.lower()}"
        raise source.error(f"{cause} (column {error.colno:,})", error.lineno) from None
    except RecursionError:
        raise source.error("the JSON is nested past the limit of Python's parser") from None
    with source.place("the JSON's top level"):
        version = str(document.get("asset", {}).get("version", "2.0"))
        if not version.startswith("2") or isinstance(document.get("nodes"), dict):
            raise source.error(f"this is glTF version {quoted(version)}, and only version 2 can be read")
        required = document.get("extensionsRequired", ())
        if lacking := [name for name in required if name not in _EXTENSIONS and not _OF_LOOKS.search(name)]:
            raise source.error(f"it requires {', '.join(map(quoted, lacking[:8]))}, which cannot be read")
    return document
