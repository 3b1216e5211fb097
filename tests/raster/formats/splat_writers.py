"""Splats in each of their formats."""

import gzip
import struct

import numpy as np

from raster.scene.splats import Splats

_ZEROTH = 0.28209479


def random_splats(count, terms=15, size=0.1, seed=0, **options):
    rng = np.random.default_rng(seed)
    rotations = rng.normal(size=(count, 4))
    return Splats(
        rng.uniform(-1, 1, (count, 3)).astype(np.float32),
        size * np.exp(rng.uniform(-2, 0.5, (count, 3))),
        rotations / np.linalg.norm(rotations, axis=1, keepdims=True),
        rng.uniform(0, 1, (count, 3)),
        rng.uniform(0.05, 0.99, count),
        rng.normal(0, 0.1, (count, 3, terms)),
        **options,
    )


def _ply(**elements):
    """Each element is its properties' names, and (n, properties) of one type."""
    header = "ply\nformat binary_little_endian 1.0\n"
    for element, (names, rows) in elements.items():
        kind = {"float32": "float", "uint32": "uint", "uint8": "uchar"}[rows.dtype.name]
        header += f"element {element} {len(rows)}\n" + "".join(f"property {kind} {name}\n" for name in names)
    return f"{header}end_header\n".encode() + b"".join(rows.tobytes() for _, rows in elements.values())


def _numbered(stem, count):
    return [f"{stem}_{number}" for number in range(count)]


def _bytes(values):
    return np.clip(np.round(values), 0, 255).astype(np.uint8)


def ply(splats):
    bands, logits = splats.harmonics.reshape(len(splats.tints), -1), -np.log(1 / splats.opacities - 1)
    names = [*"xyz", *_numbered("f_dc", 3), *_numbered("f_rest", bands.shape[1]), "opacity"]
    columns = splats.vertices, (splats.tints - 0.5) / _ZEROTH, bands, logits, np.log(splats.scales)
    rows = np.column_stack([*columns, np.roll(splats.rotations, 1, axis=1)]).astype(np.float32)
    return _ply(vertex=([*names, *_numbered("scale", 3), *_numbered("rot", 4)], rows))


def _smallest_three(quaternions, ten_bits):
    largest = np.abs(quaternions).argmax(axis=1)
    signed = quaternions * np.sign(np.take_along_axis(quaternions, largest[:, None], axis=1))
    others = signed[np.arange(4) != largest[:, None]].reshape(-1, 3) * np.sqrt(2)
    return (largest << 30 | np.round(ten_bits(others)).astype(int) @ (1 << 20, 1 << 10, 1)).astype(np.uint32)


def compressed_ply(splats):
    values = np.hstack([splats.vertices, np.log(splats.scales), splats.tints])
    low, high = (end.reduceat(values, np.arange(0, len(values), 256)) for end in (np.minimum, np.maximum))
    chunk = np.arange(len(values)) // 256
    steps = np.round((values - low[chunk]) / (high - low)[chunk] * (*(2047, 1023, 2047) * 2, *(255,) * 3)).astype(int)
    words = (
        steps[:, :3] @ (1 << 21, 1 << 11, 1),
        _smallest_three(np.roll(splats.rotations, 1, axis=1), lambda parts: (parts + 1) * 511.5),
        steps[:, 3:6] @ (1 << 21, 1 << 11, 1),
        steps[:, 6:] @ (1 << 24, 1 << 16, 1 << 8) + _bytes(splats.opacities * 255),
    )
    names, bands = [*"xyz", "scale_x", "scale_y", "scale_z", *"rgb"], splats.harmonics.reshape(len(values), -1)
    limits = [f"{end}_{name}" for at in (0, 3, 6) for end in ("min", "max") for name in names[at : at + 3]]
    return _ply(
        chunk=(limits, np.stack([low.reshape(-1, 3, 3), high.reshape(-1, 3, 3)], axis=2).reshape(-1, 18)),
        vertex=([f"packed_{name}" for name in ("position", "rotation", "scale", "color")], np.uint32(words).T.copy()),
        sh=(_numbered("f_rest", bands.shape[1]), _bytes(bands * 32 + 127.5)),
    )


def splat(splats):
    shapes = np.hstack([splats.vertices, splats.scales]).view(np.uint8)
    colors = np.column_stack([splats.tints, splats.opacities]) * 255
    return np.hstack([shapes, _bytes(colors), _bytes(np.roll(splats.rotations, 1, axis=1) * 128 + 128)]).tobytes()


def spz(splats, version=3):
    fixed = np.round(splats.vertices * 4096).astype("<i4").view(np.uint8).reshape(-1, 4)[:, :3]
    turns = splats.rotations
    arrays = [
        splats.vertices.astype("<f2") if version == 1 else fixed,
        _bytes(splats.opacities * 255),
        _bytes(((splats.tints - 0.5) / _ZEROTH * 0.15 + 0.5) * 255),
        _bytes((np.log(splats.scales) + 10) * 16),
        _bytes((turns[:, :3] * np.sign(turns[:, 3:]) + 1) * 127.5)
        if version < 3
        else _smallest_three(turns, lambda parts: np.abs(parts) * 511 + 512 * (parts < 0)),
        _bytes(splats.harmonics.transpose(0, 2, 1) * 128 + 128),
    ]
    streams = [array.tobytes() for array in arrays if array.size]
    degree = (0, 3, 8, 15).index(splats.harmonics.shape[2])
    header = struct.pack("<4sII3B", b"NGSP", version, len(turns), degree, 12, splats.antialiased)
    if version < 4:
        return gzip.compress(header + b"\0" + b"".join(streams), 1, mtime=0)
    import cramjam

    frames = [bytes(cramjam.zstd.compress(stream)) for stream in streams]
    table = np.uint64([(len(frame), len(stream)) for frame, stream in zip(frames, streams, strict=True)])
    return header + struct.pack("<BI12x", len(frames), 32) + table.tobytes() + b"".join(frames)
