"""The colour scales that a picture shows as bars, and the room that they take."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from raster.caching import memoized
from raster.camera.camera import Camera
from raster.options import Size
from raster.scene.flat import Flat
from raster.scene.tree import Tree

if TYPE_CHECKING:
    from raster.scene.colormap import ColorScale

_MOST_BARS = 3
_BAR_PIXELS, _BAR_SHARE = 49, 0.088
"""A bar's height: at the least, and as a share of a picture's mean side."""


def scales_shown(flat: Flat, is_asked: bool | None) -> list["ColorScale"]:
    """Those of visible meshes, each once. `is_asked` is the option `color_bar`."""
    if is_asked is False or not len(ids := _ids_with_scales(flat.tree)):
        return []
    found = {}
    for index in dict.fromkeys(flat.mesh[ids[flat.visible[flat.tree.instances[ids]]]].tolist()):
        if (scale := flat.meshes[index].color_scale) and (is_asked or scale.has_bar):
            found[scale.low, scale.high, scale.label, scale.table.tobytes()] = scale
            if len(found) == _MOST_BARS:
                break
    return list(found.values())


@memoized()
def _ids_with_scales(tree: Tree) -> np.ndarray:
    return np.flatnonzero(np.array([mesh.color_scale is not None for mesh in tree.meshes], bool)[tree.mesh])


def bars_height(count: int, size: Size) -> int:
    """In pixels."""
    return round(count * max(_BAR_PIXELS, _BAR_SHARE * (size[0] * size[1]) ** 0.5))


def above_bars(framed: Callable[[Size], Camera], size: Size, count: int) -> Camera:
    """`framed` gives a camera for a picture of any size. This one shows the same in what the bars leave free."""
    if not count:
        return framed(size)
    free = size[1] - min(bars_height(count, size), size[1] // 2)
    camera, share = framed((size[0], free)), free / size[1]
    return replace(camera, extent=camera.extent / share, shift=(camera.shift[0], (share - 1) / 2))
