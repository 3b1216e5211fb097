"""The `.splat` file: 32 bytes for each splat, with no header and no harmonics."""

import numpy as np

from raster.formats.common.parts import node_of
from raster.formats.source import Source
from raster.scene.scene import Scene
from raster.scene.splats import Splats

_RECORD = np.dtype([("centre", "<f4", 3), ("scale", "<f4", 3), ("color", "u1", 4), ("rotation", "u1", 4)])


def read(source: Source) -> Scene:
    if len(source.data) % _RECORD.itemsize:
        raise source.error(f"the file is cut short: {len(source.data):,} bytes are not records of {_RECORD.itemsize}")
    records = np.frombuffer(source.data, _RECORD)
    colors = records["color"] / np.float32(255)
    rotations = records["rotation"].take([1, 2, 3, 0], axis=1) - np.float32(128)
    # With no header, only this tells splats from any other bytes.
    lengths = np.linalg.norm(rotations[:: 1 + len(records) // 1000], axis=1)
    if np.mean(np.abs(lengths - 128) < 8) < 0.5:
        raise source.error("its records are not splats: their rotations are not of unit length")
    splats = Splats(records["centre"], records["scale"], rotations, colors[:, :3], colors[:, 3], copy=False, quiet=True)
    return Scene(root=node_of(source.name, [splats]))
