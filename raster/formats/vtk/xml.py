"""VTK's XML files, of cells or of grids. An array is text or base64, in place or appended, and perhaps compressed."""

import binascii
import re
from collections.abc import Iterator
from functools import partial
from xml.etree.ElementTree import Element

import numpy as np

from raster.arrays import Array, ranges
from raster.formats.common.frames import unpacked_frame
from raster.formats.common.markup import parse_xml, where
from raster.formats.common.parts import node_of
from raster.formats.common.table import scan
from raster.formats.source import Source, printable, quoted
from raster.formats.vtk.cells import LINES, POLYGONS, POLYHEDRON, STRIPS, VERTICES, Cells
from raster.formats.vtk.dataset import Attribute, Dataset, dataset_meshes, polyhedra
from raster.formats.vtk.grids import fill_with_grid
from raster.jit.threads import core_count, run_parallel
from raster.scene.scene import Scene

_TYPES = {f"{name}{8 * size}": f"{name[0].lower()}{size}" for name in ("Int", "UInt") for size in (1, 2, 4, 8)}
_TYPES |= {"Float32": "f4", "Float64": "f8"}
_LISTS = {"Verts": VERTICES, "Lines": LINES, "Polys": POLYGONS, "Strips": STRIPS}
_GRIDS = ("ImageData", "RectilinearGrid", "StructuredGrid")
_APPENDED = re.compile(rb"<AppendedData([^<>]{0,200})>\s*+_?")


def read(source: Source) -> Scene:
    arrays, datasets = _Arrays(source), []
    if (kind := arrays.root.get("type")) not in ("PolyData", "UnstructuredGrid", *_GRIDS):
        raise source.error(f"it holds {quoted(kind)}, not PolyData or a grid of its own")
    for piece in arrays.root.iterfind("*/Piece"):
        with source.place(where(piece)):
            if kind in _GRIDS:
                datasets.append(_grid(arrays, arrays.root.findall(kind)[0], piece))
            elif int(piece.attrib["NumberOfPoints"]):
                datasets.append(_dataset(arrays, piece))
    with source.place("the dataset"):
        return Scene(root=node_of(source.name, dataset_meshes(source, datasets)))


def _dataset(arrays: "_Arrays", piece: Element) -> Dataset:
    count = int(piece.attrib["NumberOfPoints"])
    points = arrays.values(piece.findall("Points/DataArray")[0])
    if len(points) != 3 * count:
        raise ValueError(f"it has {len(points):,} coordinates for {count:,} points")
    dataset = Dataset(points.reshape(-1, 3), attributes=list(_attributes(arrays, piece)))
    for tag, kind in (*_LISTS.items(), ("Cells", 0)):
        if int(piece.get(f"NumberOf{tag}", 0)):
            given = {element.get("Name", "").lower(): element for element in piece.iterfind(f"{tag}/DataArray")}
            nodes, sizes = arrays.values(given["connectivity"]), arrays.sizes(given["offsets"])
            types = arrays.values(given["types"]) if tag == "Cells" else np.array(kind)
            # Here a polyhedron's faces are in arrays of their own.
            dataset.add(np.where(types == POLYHEDRON, 0, types), nodes[: sizes.sum()], sizes)
            if len(rows := np.flatnonzero(types == POLYHEDRON)):
                dataset.groups.append(_polyhedra(arrays, given, rows))
    return dataset


def _grid(arrays: "_Arrays", grid: Element, piece: Element) -> Dataset:
    first, last = np.array(piece.attrib["Extent"].split(), int).reshape(3, 2).T
    dataset = Dataset(attributes=list(_attributes(arrays, piece)))

    def numbers(name: str, default: str) -> Array:
        return np.array(grid.get(name, default).split(), float)

    def place(steps: Array) -> Array:
        if grid.tag == "StructuredGrid":
            return arrays.values(piece.findall("Points/DataArray")[0]).reshape(-1, 3)[dataset.rows]
        if grid.tag == "RectilinearGrid":
            axes = map(arrays.values, piece.iterfind("Coordinates/DataArray"))
            return np.stack([axis[column] for axis, column in zip(axes, steps.T, strict=True)], axis=1)
        turn = numbers("Direction", "1 0 0 0 1 0 0 0 1").reshape(3, 3)
        points: Array = numbers("Origin", "0 0 0") + ((first + steps) * numbers("Spacing", "1 1 1")) @ turn.T
        return points

    fill_with_grid(dataset, (last + 1 - first).tolist(), place, arrays.source.budget)
    return dataset


def _polyhedra(arrays: "_Arrays", given: dict[str, Element], rows: Array) -> Cells:
    if "faces" in given:
        sizes = np.diff(arrays.values(given["faceoffsets"]).astype(np.int64)[rows], prepend=0)
        return polyhedra(Cells(POLYHEDRON, arrays.values(given["faces"]), sizes, rows))
    sizes, counts = arrays.sizes(given["face_offsets"]), arrays.sizes(given["polyhedron_offsets"])
    nodes, faces = arrays.values(given["face_connectivity"]), arrays.values(given["polyhedron_to_faces"]).astype(int)
    if sizes.sum() != len(nodes) or counts.sum() != len(faces):
        raise ValueError("the polyhedra's offsets do not add up to their lists")
    arrays.source.budget.spend(16 * int(sizes[faces].sum()), "its polyhedra")
    places = ranges((np.cumsum(sizes) - sizes)[faces], sizes[faces])
    return Cells(POLYHEDRON, nodes[places], sizes[faces], np.repeat(rows, counts[rows]))


def _attributes(arrays: "_Arrays", piece: Element) -> Iterator[Attribute]:
    for section in (*piece.iterfind("PointData"), *piece.iterfind("CellData")):
        for element in section.iterfind("DataArray"):
            name, width = element.get("Name", ""), int(element.get("NumberOfComponents") or 1)
            role = "scalars" if name == section.get("Scalars") else "normals" if name == section.get("Normals") else ""
            role = role or ("colors" if element.get("type") == "UInt8" and width in (3, 4) else "")
            if element.get("type") in _TYPES and width > 0:
                yield Attribute(
                    printable(name), role, section.tag == "CellData", width, partial(arrays.values, element)
                )


class _Arrays:
    def __init__(self, source: Source) -> None:
        self.source, text = source, source.utf8
        # Raw bytes are not XML, so the parser gets only what comes before them.
        appended = _APPENDED.search(text)
        self.appended = memoryview(text)[appended.end() if appended else len(text) :]
        self.is_raw = bool(appended and b"raw" in appended[1])
        self.root = parse_xml(
            source.holding(source.path, text[: appended.start()] + b"</VTKFile>", source.shelf, source.label)
            if appended
            else source
        )
        self.order = ">" if self.root.get("byte_order") == "BigEndian" else "<"
        self.word = np.dtype(self.order + ("u8" if self.root.get("header_type") == "UInt64" else "u4"))
        self.compressor = self.root.get("compressor", "").lower()

    def sizes(self, offsets: Element) -> Array:
        sizes = np.diff(self.values(offsets).astype(np.int64), prepend=0)
        if sizes.min(initial=0) < 0 or sizes.max(initial=0) >= 2**31:
            raise ValueError("the offsets do not rise")
        return sizes

    def values(self, element: Element) -> Array:
        with self.source.place(where(element)):
            kind, form = np.dtype(self.order + _TYPES[element.attrib["type"]]), element.get("format", "ascii").lower()
            # Notes on an array are elements inside it, before or after its data.
            text = "".join([element.text or "", *(note.tail or "" for note in element)]).encode(errors="replace")
            if form == "appended":
                return self._binary(self.appended[int(element.attrib["offset"]) :], self.is_raw).view(kind)
            if form == "binary":
                return self._binary(memoryview(text.translate(None, b" \t\n")), False).view(kind)
            table = scan(self.source, text=text, flat=True)
            if (words := (table.keys | table.wordy) != 0).any():
                raise ValueError(f"{quoted(table.line(int(words.argmax())))} is not numbers")
            return table.values.astype(kind) if kind.str[1:] in ("f4", "u1") else table.values

    def _binary(self, data: memoryview, is_raw: bool) -> Array:
        """A header of sizes, then the bytes."""

        def take(start: int, size: int) -> memoryview:
            taken = data[start : start + size]
            if not is_raw:
                letters = data[start : start + _encoded(size)]
                taken = memoryview(binascii.a2b_base64(letters[: len(letters) // 4 * 4]))[:size]
            if len(taken) < size:
                raise ValueError("the file is cut short, or its data is damaged")
            return taken

        first = int(np.frombuffer(take(0, self.word.itemsize), self.word)[0])
        length = self.word.itemsize * (3 + first if self.compressor else 1)
        header = np.frombuffer(take(0, length), self.word).tolist()
        size = sum(header[3:]) if self.compressor else first
        self.source.budget.spend(0 if self.compressor else size, "its arrays")
        # In base64, the header may be padded to stand alone.
        if is_raw or data[_encoded(length) - 1] != ord("="):
            body = take(0, length + size)[length:]
        else:
            body = take(_encoded(length), size)
        return self._inflated(body, *header) if self.compressor else np.frombuffer(body, np.uint8)

    def _inflated(self, body: memoryview, blocks: int, size: int, last: int, *packed_sizes: int) -> Array:
        total = (blocks - 1) * size + (last or size) if blocks else 0
        self.source.budget.spend(total, "its arrays")
        data, starts = np.empty(total, np.uint8), [0, *np.cumsum(packed_sizes).tolist()]
        codec = next((name for name in ("lz4", "lzma") if name in self.compressor), "zlib")
        threads = min(core_count(), 1 + total // 2**20, 8)

        def inflate_share(thread: int) -> None:
            for index in range(thread, blocks, threads):
                block = data[index * size : None if index == blocks - 1 else (index + 1) * size]
                block.data[:] = unpacked_frame(codec, body[starts[index] : starts[index + 1]], len(block))

        run_parallel(inflate_share, threads)
        return data


def _encoded(size: int) -> int:
    return -(-size // 3) * 4
