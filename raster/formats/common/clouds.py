"""Point clouds. One with no colours gets them from its intensities or its heights, so that its shape can be read."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from raster.arrays import Array
from raster.formats.common.bulk import for_blocks
from raster.formats.common.colors import is_filler
from raster.scene.colormap import span_of
from raster.scene.material import PLAIN
from raster.scene.mesh import Mesh
from raster.scene.scene import Scene

_BLOCK = 1 << 15
_OUTLIERS = 0.01
"""A bird or a reflection would otherwise take most of the colour map."""


def cloud(
    positions: Array,
    colors: Array | None = None,
    intensities: Array | None = None,
    normals: Array | None = None,
    span: tuple[float, float] | None = None,
) -> Mesh:
    """Scanners fill in colours and intensities that they did not measure with one value throughout."""
    colors = None if colors is None or is_filler(colors) else colors
    mesh = Mesh(positions, None, normals, colors=colors, copy=False, quiet=True)
    if colors is not None or intensities is None:
        return mesh
    low, high = span or shared_span([intensities])
    return mesh.with_values(intensities, (low, high), label="intensity", bar=False) if low < high else mesh


def side_by_side(columns: Sequence[Array], kind: DTypeLike | None = None, scaling: Array | None = None) -> Array:
    """Like np.stack along axis 1, and twice as quick for the fields of records: it goes a block at a time.

    `scaling` has a factor for each column, and under it an offset.
    """
    rows = np.empty((len(columns[0]), len(columns)), kind or np.result_type(*columns))

    def fill(block: slice) -> None:
        for index, column in enumerate(columns):
            part = column[block]
            rows[block, index] = part if scaling is None else part * scaling[0, index] + scaling[1, index]

    for_blocks(len(rows), fill, _BLOCK)
    return rows


def shared_span(values: list[Array]) -> tuple[float, float]:
    return span_of(values[0] if len(values) == 1 else np.concatenate(values), _OUTLIERS)


@np.errstate(all="ignore")
def color_by_height(scene: Scene) -> None:
    """Gives every cloud that has neither colours nor a material the same scale, along the scene's up axis."""
    flat = scene.flat()
    tree, heights = flat.tree, {}
    for number, mesh in enumerate(tree.meshes):
        if _is_bare(mesh):
            upward = scene.up @ flat.world[tree.instances[np.argmax(tree.mesh == number)], :3]
            heights[mesh] = mesh.vertices @ upward[:3].astype(mesh.vertices.dtype) + upward[3]
    if heights:
        span = shared_span(list(heights.values()))
        painted = {mesh: mesh.with_values(values, span, label="height", bar=False) for mesh, values in heights.items()}
        for node in tree.nodes:
            if node.mesh in painted:
                node.mesh = painted[node.mesh]


def _is_bare(mesh: Mesh) -> bool:
    """The stray points of a model are no cloud: they share its vertices."""
    is_cloud = mesh.kind == "points" and len(mesh.faces) + mesh.left_out == len(mesh.vertices) > 1
    return is_cloud and mesh.colors is None and mesh.face_colors is None and mesh.material is PLAIN
