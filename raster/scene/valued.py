"""A mesh coloured by numbers."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from raster.arrays import Array, frozen, numbers
from raster.caching import memoized
from raster.scene.colormap import scale_for
from raster.scene.material import PLAIN, WHITE, Material
from raster.scene.mesh import Mesh

AnyMesh = TypeVar("AnyMesh", bound=Mesh)


def valued(
    mesh: AnyMesh, values: ArrayLike, ends: Any, colormap: Any, label: str, has_bar: bool, per: str | None
) -> AnyMesh:
    kept = np.array(numbers(values, "values"))
    kept = np.where(values.mask, np.nan, kept) if isinstance(values, np.ma.MaskedArray) else kept
    kept = frozen(kept[:, 0] if kept.shape[1:] == (1,) else kept)
    counts = {"vertex": [len(mesh.vertices)], "face": [len(mesh.faces)]}
    if mesh.polygons is not None and len(mesh.faces):
        counts["face"].append(int(mesh.polygons[-1]) + 1)
    if per not in (None, *counts):
        raise ValueError(f'per is "vertex" or "face", not {per!r}')
    asked = [per] if per else list(counts)
    if kept.ndim == 1 and "vertex" in asked and not any(len(kept) in counts[name] for name in asked):
        kept = _with_copies(kept, mesh.vertices)
    if not (fits := [name for name in asked if kept.ndim == 1 and len(kept) in counts[name]]):
        needed = " or ".join(f"each {name} ({counts[name][-1]:,})" for name in asked)
        raise ValueError(f"values must be one number for {needed}, not shape {kept.shape}")
    scale = scale_for(kept, colormap, ends, label, has_bar and (ends is not None or bool(np.isfinite(kept).any())))
    painted = mesh.with_colors(**{"colors" if fits[0] == "vertex" else "face_colors": scale.colors(kept)})
    return painted._having(values=kept, color_scale=scale, material=_blank(painted.material))


def _with_copies(values: Array, vertices: Array) -> Array:
    """A file's vertices come first, and after them the copies that seams need. Those take their originals' values."""
    if not 0 < len(values) < len(vertices):
        return values
    rows = np.ascontiguousarray(vertices).view(np.dtype((np.void, 3 * vertices.itemsize)))[:, 0]
    _, firsts, which = np.unique(rows, return_index=True, return_inverse=True)
    originals = firsts[which[len(values) :]]
    return frozen(np.append(values, values[originals])) if originals.max() < len(values) else values


@memoized()
def _blank(material: Material) -> Material:
    """One that leaves the scale's colours as they are."""
    if material in (PLAIN, WHITE):
        return WHITE
    kept = ("specular", "shininess", "double_sided", "unlit", "name", "line_width")
    return Material((1, 1, 1, material.color[3]), **{name: getattr(material, name) for name in kept})
