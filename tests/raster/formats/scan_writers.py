"""LAS, PCD, E57 and VTK files."""

import base64
import io
import lzma
import struct
import zlib

import numpy as np

POINTS = np.array([(0, 0, 0), (1, 0, 1), (1, 2, 2), (-3, 2, 3)], np.float32)
COLORS = np.array([(255, 0, 0), (0, 255, 0), (0, 0, 255), (9, 10, 11)], np.uint8)


def las(points=POINTS, colors=None, intensities=0, form=3, records=(), compressed=False):
    """Version 1.4, in hundredths, offset by (600000, 0, 0)."""
    size, at = {0: (20, 0), 2: (26, 20), 3: (34, 28), 7: (36, 30)}[form]
    rows = np.zeros((len(points), size), np.uint8)
    rows[:, :12].view("<i4")[:], rows[:, 12:14].view("<u2")[:, 0] = np.round(points * 100), intensities
    if colors is not None:
        rows[:, at : at + 6].view("<u2")[:] = colors
    if compressed:
        import lazrs

        recipe = lazrs.LazVlr.new_for_compression(form, 0)
        records = [*records, (b"laszip encoded", 22204, recipe.record_data())]
    notes = b"".join(struct.pack("<2x16sHH32x", user, number, len(data)) + data for user, number, data in records)
    layout = 375, 375 + len(notes), len(records), form | 128 * compressed, size, len(points) * (form < 6)
    header = struct.pack("<4s20x2B68xHIIBHI20x6d", b"LASF", 1, 4, *layout, 0.01, 0.01, 0.01, 600_000, 0, 0)
    file = io.BytesIO()
    file.write(header + struct.pack("<68xQ120x", len(points)) + notes)
    if compressed:
        compressor = lazrs.ParLasZipCompressor(file, recipe)
        compressor.compress_many(rows.tobytes())
        compressor.done()
    else:
        file.write(rows.tobytes())
    return file.getvalue()


def pcd(encoding, **columns):
    """Each column is (n,) or (n, count)."""
    arrays = [np.ascontiguousarray(column).reshape(len(column), -1) for column in columns.values()]
    lines = {
        "FIELDS": columns,
        "SIZE": [array.itemsize for array in arrays],
        "TYPE": [array.dtype.kind.upper() for array in arrays],
        "COUNT": [array.shape[1] for array in arrays],
        "WIDTH": [len(arrays[0])],
        "HEIGHT": [1],
        "POINTS": [len(arrays[0])],
        "DATA": [encoding],
    }
    header = "# .PCD v0.7\nVERSION 0.7\n" + "".join(f"{key} {' '.join(map(str, row))}\n" for key, row in lines.items())
    if encoding == "ascii":
        data = "".join(" ".join(map(str, row)) + "\n" for row in np.hstack([a.astype(object) for a in arrays])).encode()
    elif encoding == "binary":
        data = np.hstack([array.view(np.uint8) for array in arrays]).tobytes()
    else:
        plain = b"".join(array.tobytes() for array in arrays)
        data = struct.pack("<II", len(packed := lzf(plain)), len(plain)) + packed
    return header.encode() + data


def lzf(data):
    """Each 4 or 12 bytes are a copy where they can be."""
    out, at = bytearray(), 0
    while at < len(data):
        for length in (12, 4):
            start = data.rfind(data[at : at + length], max(0, at - 300), at + length - 1)
            if start >= 0 and at + length <= len(data):
                high, low = divmod(at - start - 1, 256)
                out += bytes([2 << 5 | high, low] if length == 4 else [7 << 5 | high, 3, low])
                break
        else:
            out += bytes([len(data[at : at + 4]) - 1]) + data[at : at + 4]
        at += length
    return bytes(out)


def e57(*scans, per_packet=7):
    """Each scan is its extra XML and its fields. Floats stay floats, and integers are packed in their fewest bits."""
    body, children = bytearray(48), ""
    for more, fields in scans:
        prototype, streams = zip(
            *(_e57_field(name, np.asarray(values)) for name, values in fields.items()), strict=True
        )
        packets = bytearray()
        for at in range(0, max(map(len, streams)), per_packet):
            parts = [stream[at : at + per_packet] for stream in streams]
            data = struct.pack(f"<{len(parts) + 1}H", len(parts), *map(len, parts)) + b"".join(parts)
            data += bytes(-len(data) % 4)
            packets += struct.pack("<BxH", 1, len(data) + 3) + data
        count = len(next(iter(fields.values())))
        children += f"""<vectorChild type="Structure"><guid type="String">g</guid>{more}
<points type="CompressedVector" fileOffset="{_physical(len(body))}" recordCount="{count}">
<prototype type="Structure">{"".join(prototype)}</prototype></points></vectorChild>"""
        body += struct.pack("<B7xQQQ", 1, 32 + len(packets), _physical(len(body) + 32), 0) + packets
    xml = f"""<e57Root type="Structure" xmlns="http://www.astm.org/COMMIT/E57/2010-e57-v1.0">
<formatName type="String">E57</formatName><guid type="String">g</guid><versionMajor type="Integer">1</versionMajor>
<versionMinor type="Integer"/><data3D type="Vector">{children}</data3D></e57Root>""".encode()
    size = -(-(len(body) + len(xml)) // 1020) * 1024
    body[:48] = struct.pack("<8sIIQQQQ", b"ASTM-E57", 1, 0, size, _physical(len(body)), len(xml), 1024)
    return e57_pages(bytes(body + xml))


def _e57_field(name, values):
    if values.dtype.kind == "f":
        return f'<{name} type="Float" precision="{"single" if values.itemsize == 4 else "double"}"/>', values.tobytes()
    low, high = (0, 255) if values.dtype == np.uint8 else (int(values.min()), int(values.max()))
    bits = np.unpackbits((values.astype("<i8") - low).view(np.uint8).reshape(-1, 8), axis=1, bitorder="little")
    kind = 'ScaledInteger" scale="0.001' if name[-1] in "XYZ" else "Integer"
    stream = np.packbits(bits[:, : (high - low).bit_length()], bitorder="little").tobytes()
    return f'<{name} type="{kind}" minimum="{low}" maximum="{high}"/>', stream


def _physical(offset):
    return offset + 4 * (offset // 1020)


def e57_pages(payload):
    """With the CRC-32C of each page."""
    pages = np.frombuffer(payload + bytes(-len(payload) % 1020), np.uint8).reshape(-1, 1020)
    table, crc = np.arange(256, dtype=np.uint32), np.full(len(pages), 2**32 - 1, np.uint32)
    for _ in range(8):
        table = np.where(table & 1, table >> 1 ^ 0x82F63B78, table >> 1)
    for column in pages.T:
        crc = table[(crc ^ column) & 255] ^ crc >> 8
    return np.hstack([pages, (~crc).astype(">u4").view(np.uint8).reshape(-1, 4)]).tobytes()


def legacy_vtk(is_binary, *parts):
    """Each part is a line, or an array."""

    def written(part):
        if isinstance(part, str):
            return part.encode()
        big = part.astype(part.dtype.newbyteorder(">"))
        return big.tobytes() if is_binary else " ".join(map(str, part.ravel().tolist())).encode()

    lines = "# vtk DataFile Version 3.0", "a title", "BINARY" if is_binary else "ASCII", *parts
    return b"\n".join(map(written, lines)) + b"\n"


def xml_vtk(kind, counts, sections, form="ascii", compressor="", word="<u4"):
    """`sections` has named arrays under each opening tag. `form` is ascii, binary, raw or base64."""
    appended, piece = b"", ""
    for tag, arrays in sections.items():
        piece += f"<{tag}>"
        for name, array in arrays.items():
            label = array.dtype.name.title().replace("Ui", "UI")
            piece += f'<DataArray type="{label}" Name="{name}" NumberOfComponents="{array[0].size}" format='
            parts = _vtk_blocks(array.astype(array.dtype.newbyteorder(word[0])).tobytes(), compressor, word)
            data = b"".join(parts if form == "raw" else map(base64.b64encode, parts))
            if form in ("raw", "base64"):
                piece, appended = f'{piece}"appended" offset="{len(appended)}"/>\n', appended + data
            else:
                text = " ".join(map(str, array.ravel().tolist())) if form == "ascii" else data.decode()
                piece += f'"{form}">\n{text}\n</DataArray>\n'
        piece += f"</{tag.split()[0]}>"
    top = f'byte_order="{"Big" if word[0] == ">" else "Little"}Endian" header_type="UInt{8 * int(word[2])}"'
    top += f' compressor="vtk{compressor}DataCompressor"' if compressor else ""
    numbers = " ".join(f'NumberOf{name}="{count}"' for name, count in counts.items())
    text = f'<VTKFile type="{kind}" version="1.0" {top}><{kind}><Piece {numbers}>{piece}</Piece></{kind}>'.encode()
    appended = appended and b'<AppendedData encoding="%b">\n_%b\n</AppendedData>' % (form.encode(), appended)
    return text + appended + b"</VTKFile>\n"


def _vtk_blocks(data, compressor, word):
    if not compressor:
        return [np.array([len(data)], word).tobytes() + data]
    size = 40 if len(data) < 1000 else 1 << 15
    compress = {"ZLib": zlib.compress, "LZMA": lambda block: lzma.compress(block, preset=0), "LZ4": _lz4}[compressor]
    blocks = [compress(data[at : at + size]) for at in range(0, len(data), size)]
    return [np.array([len(blocks), size, len(data) % size, *map(len, blocks)], word).tobytes(), b"".join(blocks)]


def _lz4(block):
    import cramjam

    return bytes(cramjam.lz4.compress_block(block, store_size=False))


# Two cubes in a row along x, and a tetrahedron on top of the first.
GRID = np.array([(x, y, z) for x in (0, 1, 2) for y, z in ((0, 0), (1, 0), (1, 1), (0, 1))] + [(0, 0, 2)], np.float32)
SOLIDS = [(12, range(8)), (12, range(4, 12)), (10, (3, 7, 2, 12))]


def vtu(*how, cells=SOLIDS, points=GRID, **sections):
    types, nodes = zip(*cells, strict=True)
    lists = {"connectivity": np.concatenate(nodes), "offsets": np.cumsum([len(cell) for cell in nodes])}
    lists |= {"types": np.uint8(types), **sections.pop("Cells", {})}
    counts = {"Points": len(points), "Cells": len(cells)}
    return xml_vtk("UnstructuredGrid", counts, {"Points": {"p": points}, "Cells": lists, **sections}, *how)


def unstructured_vtk(is_binary, *more, cells=SOLIDS, points=GRID):
    lists = np.int32([number for _, nodes in cells for number in (len(nodes), *nodes)])
    return legacy_vtk(
        *(is_binary, "DATASET UNSTRUCTURED_GRID", f"POINTS {len(points)} float", np.float32(points)),
        *(f"CELLS {len(cells)} {len(lists)}", lists, f"CELL_TYPES {len(cells)}", np.int32([kind for kind, _ in cells])),
        *more,
    )


def _array(values, more=""):
    return f'<DataArray type="Float64" {more}>{" ".join(map(str, np.ravel(values)))}</DataArray>'


_STEPS = np.array([(x, y, z) for z in (1, 2, 3) for y in (0, 1) for x in (0, 1)])
GRIDS = {
    "ImageData": "",
    "RectilinearGrid": f"<Coordinates>{_array([5, 7])}{_array([0, 3])}{_array([1, 2, 3])}</Coordinates>",
    "StructuredGrid": f"<Points>{_array(_STEPS * (2, 3, 1) + (5, 0, 0))}</Points>",
}


def xml_grid(kind):
    """From (5, 0, 1) to (7, 3, 3), with its heights for scalars."""
    data = f"<PointData>{_array(_STEPS[:, 2])}</PointData>"
    piece = f'<Piece Extent="0 1 0 1 1 3">{data}{GRIDS[kind]}</Piece>'
    return f'<VTKFile type="{kind}"><{kind} Origin="5 0 0" Spacing="2 3 1">{piece}</{kind}></VTKFile>'
