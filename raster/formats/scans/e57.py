"""ASTM E57: checked pages, which hold an XML tree and, for each scan, packets of one bit stream for each field."""

import struct
from collections.abc import Iterator
from functools import cache
from xml.etree.ElementTree import Element

import numpy as np

from raster.arrays import Array, Matrix
from raster.formats.common.clouds import cloud, shared_span, side_by_side
from raster.formats.common.markup import parse_xml
from raster.formats.source import Source, printable
from raster.jit.kernel import kernel
from raster.jit.types import U32x2
from raster.scene.affine import composed
from raster.scene.graph import Node
from raster.scene.scene import Scene

_PAGE, _PAYLOAD = 1024, 1020
_CARTESIAN = "cartesianX", "cartesianY", "cartesianZ"
_SPHERICAL = "sphericalRange", "sphericalAzimuth", "sphericalElevation"
_COLORS = "colorRed", "colorGreen", "colorBlue"
_DATA_PACKET = 1
_POINT_BYTES = 40
_CASTAGNOLI = 0x82F63B78


def read(source: Source) -> Scene:
    data = _payload(source)
    start, size = struct.unpack_from("<QQ", data, 24)
    tree = parse_xml(source.holding(source.path, data[_logical(start) :][:size].tobytes(), source.shelf, source.label))
    scans = []
    for number, element in enumerate(tree.iterfind("data3D/*")):
        with source.place(f"scan {number}"):
            name = printable((element.findtext("name") or "").strip()) or f"scan_{number}"
            scans.append((Node(name, transform=_pose(element)), _Scan(source, data, element).points()))
    intensities = [points[2] for _, points in scans if points[2] is not None]
    span = shared_span(intensities) if intensities else None
    for node, points in scans:
        node.mesh = cloud(*points, span=span)
        node.mesh.name = node.name
    scene = Scene(root=Node(source.name, children=[node for node, _ in scans]))
    scene.metres_per_unit = 1.0
    return scene


def _payload(source: Source) -> memoryview:
    """The file without the checksum that ends each page."""
    data = source.data
    if not data.startswith(b"ASTM-E57"):
        raise source.error("an E57 file starts with 'ASTM-E57'")
    size = max(int.from_bytes(data[16:24], "little"), _PAGE)
    if len(data) < size:
        raise source.error(f"the file is cut short: it holds {len(data):,} of {size:,} bytes")
    pages = np.frombuffer(data, np.uint32, size // _PAGE * (_PAGE // 4)).reshape(-1, _PAGE // 4)
    payload = np.empty((len(pages), _PAYLOAD // 4), np.uint32)
    if (damaged := _copy_pages(pages, _crc_tables(), payload)) >= 0:
        raise source.error(f"the file is damaged: the page at byte {damaged * _PAGE:,} fails its checksum")
    return payload.reshape(-1).view(np.uint8).data


def _logical(physical: int) -> int:
    return physical - 4 * (physical // _PAGE)


def _pose(scan: Element) -> Matrix:
    def numbers(part: str, axes: str) -> Array:
        return np.array([[float((scan.findtext(f"pose/{part}/{axis}") or "").strip() or 0) for axis in axes]])

    matrix: Matrix = composed(numbers("translation", "xyz"), numbers("rotation", "xyzw"), np.ones((1, 3)))[0]
    return matrix


class _Scan:
    def __init__(self, source: Source, data: memoryview, element: Element) -> None:
        self.element = element
        points = next(element.iterfind("points"), Element("points"))
        self.count = int(points.attrib["recordCount"])
        source.budget.spend(_POINT_BYTES * self.count, f"{self.count:,} points")
        leaves = [field for field in points.iterfind("prototype//") if field.get("type") not in ("Structure", "Vector")]
        self.streams: list[list[memoryview]] = [[] for _ in leaves]
        self.fields = {field.tag: (field, stream) for field, stream in zip(leaves, self.streams, strict=True)}
        for packet in _packets(data, _logical(int(points.attrib["fileOffset"]))) if self.count else ():
            # Packets that two scans share would otherwise be read again and again for nothing.
            source.budget.spend(64 * len(leaves) + 64, "its packets")
            at = 6 + 2 * len(leaves)
            if packet[0] == _DATA_PACKET and len(packet) >= at:
                for stream, size in zip(self.streams, packet[6:at].cast("H"), strict=True):
                    stream.append(packet[at : (at := at + size)])

    def points(self) -> tuple[Array, Array | None, Array | None]:
        """The positions, colours and intensities of those that the scanner measured."""
        is_cartesian = "cartesianX" in self.fields or "sphericalRange" not in self.fields
        state = "cartesianInvalidState" if is_cartesian else "sphericalInvalidState"
        rows: Array | slice = slice(None)
        if state in self.fields and (invalid := self._column(state)).any():
            rows = np.flatnonzero(invalid == 0)
        x, y, z = (self._column(name)[rows] for name in (_CARTESIAN if is_cartesian else _SPHERICAL))
        if not is_cartesian:
            level = x * np.cos(z)
            x, y, z = level * np.cos(y), level * np.sin(y), x * np.sin(z)
        has_color = set(_COLORS) <= set(self.fields)
        colors = side_by_side([self._channel(name)[rows] for name in _COLORS]) if has_color else None
        return (
            side_by_side([x, y, z]),
            colors,
            self._column("intensity")[rows] if "intensity" in self.fields else None,
        )

    def _channel(self, name: str) -> Array:
        values, field = self._column(name), self.fields[name][0]
        limits = (self.element.findtext(f"colorLimits/{name}{end}") for end in ("Minimum", "Maximum"))
        low, high = (float((limit or "").strip() or 0) for limit in limits)
        if not low < high:
            low, high = (
                0,
                float(field.get("maximum", 255 if values.max(initial=0) > 1 else 1)) * float(field.get("scale", 1)),
            )
        levels: Array = (values.astype(np.float32) - low) * np.float32(255 / (high - low or 1)) + 0.5
        return levels.clip(0, 255, out=levels).astype(np.uint8)

    def _column(self, name: str) -> Array:
        field, stream = self.fields[name]
        low, high = (
            (0, 0)
            if field.get("type") == "Float"
            else (int(field.get("minimum", -(2**63))), int(field.get("maximum", 2**63 - 1)))
        )
        bits = (high - low).bit_length()
        if field.get("type") == "Float":
            bits = 32 if field.get("precision") == "single" else 64
        if bits > 64 or 8 * sum(map(len, stream)) < bits * self.count:
            raise ValueError(f"the data of {name} is cut short or damaged")
        data = b"".join([*stream, bytes(80)])
        if field.get("type") == "Float":
            return np.frombuffer(data, f"<f{bits // 8}", self.count)
        numbers = _unpacked(data, bits, self.count)
        numbers += low
        return (
            numbers * float(field.get("scale", 1)) + float(field.get("offset", 0))
            if field.get("type") == "ScaledInteger"
            else numbers
        )


def _packets(data: memoryview, section: int) -> Iterator[memoryview]:
    if not 0 <= section <= len(data) - 32 or data[section] != 1:
        raise ValueError("its points are not where it says")
    size, first = struct.unpack_from("<QQ", data, section + 8)
    at, end = _logical(first), min(section + size, len(data))
    while at + 4 <= end:
        yield data[at : (at := at + 1 + data[at + 2] + 256 * data[at + 3])]


def _unpacked(data: bytes, bits: int, count: int) -> Array:
    """Eight numbers fill `bits` bytes, so each of the eight is a strided column of words. `data` is padded."""
    numbers = np.zeros((-(-count // 8), 8), np.uint64)
    for place in range(8 if bits else 0):
        start, shift = divmod(place * bits, 8)
        words = np.ndarray(len(numbers), "<u8", data, start, (bits,)) >> shift
        if shift + bits > 64:
            words |= np.ndarray(len(numbers), "<u8", data, start + 8, (bits,)) << 64 - shift
        np.bitwise_and(words, 2**bits - 1, out=numbers[:, place])
    return numbers.reshape(-1)[:count].view(np.int64)


@cache
def _crc_tables() -> Array:
    """(4, 256): CRC-32C of a byte followed by 0 to 3 zeros, for taking a word at a time."""
    tables = [remainders := np.arange(256, dtype=np.uint32)]
    for _ in range(32):
        tables.append(remainders := remainders >> 1 ^ (remainders & 1) * _CASTAGNOLI)
    return np.array(tables[8::8])


@kernel
def _copy_pages(pages: U32x2, tables: U32x2, payload: U32x2) -> int:
    """Returns the first page whose checksum, which is big-endian, is wrong; or −1."""
    for page in range(len(pages)):
        crc = np.int64(0xFFFFFFFF)
        for index in range(_PAYLOAD // 4):
            payload[page, index] = pages[page, index]
            crc ^= np.int64(pages[page, index])
            crc = np.int64(
                tables[3, crc & 255]
                ^ tables[2, crc >> 8 & 255]
                ^ tables[1, crc >> 16 & 255]
                ^ tables[0, crc >> 24 & 255]
            )
        stored = np.int64(pages[page, _PAYLOAD // 4])
        if (
            crc ^ 0xFFFFFFFF
            != (stored & 255) << 24 | (stored >> 8 & 255) << 16 | (stored >> 16 & 255) << 8 | stored >> 24
        ):
            return page
    return -1
