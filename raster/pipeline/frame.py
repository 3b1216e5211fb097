"""A rendered frame: its arrays, and what can be asked of them."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import ArrayLike

from raster.arrays import Array
from raster.camera.camera import Camera
from raster.options import Size
from raster.output.stills import Target, path_arrays, png_bytes, save_arrays, save_depth, save_image, suffix_for
from raster.pipeline.barycentric import PixelReport, barycentrics, report_pixel
from raster.pipeline.draw import draw, draw_frame
from raster.pipeline.setup import Setup
from raster.scene.flat import Tree
from raster.scene.graph import Node, names
from raster.scene.mesh import Mesh

if TYPE_CHECKING:
    from raster.marks.sight import Sight
    from raster.measuring.snapping import Snap
    from raster.pipeline.refine.passes import Pass

_FORMS: dict[str, tuple[tuple[int, ...], type]] = {
    "color": ((4,), np.uint8),
    "depth": ((), np.float32),
    "ids": ((), np.int32),
    "normals": ((3,), np.float32),
    "triangles": ((), np.int32),
}
_USUAL = ("color", "depth", "ids")
"""With no `outputs`, the first is drawn at once. The others wait until either is read, and are then kept up."""


class Paths(Sequence[tuple[str, ...]]):
    """For each id, the names from the root down. They are looked up when asked for, as there may be millions."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def __len__(self) -> int:
        return len(self._tree.instances)

    @overload
    def __getitem__(self, index: int) -> tuple[str, ...]: ...
    @overload
    def __getitem__(self, index: slice) -> list[tuple[str, ...]]: ...
    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        if not 0 <= index < len(self):
            raise IndexError(f"no instance has the id {index}" + ": it marks the background" * bool(index == -1))
        return names(self._tree.path(self._tree.instances[index]))


class Frame:
    """The arrays named in `outputs` are drawn together. Any other is drawn, of the same moment, when first read."""

    def __init__(self, setup: Setup) -> None:
        """Nothing is drawn yet."""
        self._setup = setup
        self._arrays: dict[str, Array] = {}
        self.triangles_drawn = 0
        """Triangles, lines and points in the clusters that were in view and faced the eye."""

    def redrawn(self, setup: Setup, progress: Callable[[], object] | None = None) -> "Frame":
        self._setup = setup
        names = setup.options.outputs or ["color", *(name for name in _USUAL[1:] if name in self._arrays)]
        self._arrays = {name: self._arrays[name] if name in self._arrays else self._blank(name) for name in names}
        self.triangles_drawn = draw_frame(setup, self._arrays, progress)
        return self

    def with_pass(self, refining: "Pass") -> "Frame":
        """Its colour, once this pass is added to those before."""
        color = self._arrays["color"] if "color" in self._arrays else self._blank("color")
        self._arrays, self.triangles_drawn = (
            {**self._arrays, "color": color},
            draw(self._setup, {"color": color}, refining),
        )
        return self

    def _blank(self, name: str) -> Array:
        channels, dtype = _FORMS[name]
        return np.empty((self.size[1], self.size[0], *channels), dtype)

    def _output(self, name: str) -> Array:
        if name not in self._arrays:
            are_usual = name in _USUAL and not self._setup.options.outputs
            drawn = {each: self._blank(each) for each in (_USUAL[1:] if are_usual else [name])}
            draw_frame(self._setup, drawn)
            self._arrays |= drawn
        return self._arrays[name]

    @property
    def size(self) -> Size:
        return self._setup.options.size

    @property
    def camera(self) -> Camera:
        return self._setup.camera

    @property
    def sight(self) -> "Sight":
        """For marks that are laid over it afterwards."""
        return self._setup.sight

    @property
    def color(self) -> Array:
        """(h, w, 4) uint8: sRGB, with straight alpha."""
        return self._output("color")

    @property
    def depth(self) -> Array:
        """(h, w) float32: the distance along the view axis, or inf."""
        return self._output("depth")

    @property
    def ids(self) -> Array:
        """(h, w) int32: the instance, or −1."""
        return self._output("ids")

    @property
    def normals(self) -> Array:
        """(h, w, 3) float32: in camera space, on the side that is seen, or zero."""
        return self._output("normals")

    @property
    def triangles(self) -> Array:
        """(h, w) int32: the row of the instance's `mesh.faces`, or −1 for the background and a section's caps."""
        return self._output("triangles")

    @property
    def paths(self) -> Paths:
        return Paths(self._setup.flat.tree)

    def mask(self, node: str | Node) -> Array:
        """(h, w) bool: the pixels of a node, or of every node with this name, and of all below."""
        tree = self._setup.flat.tree
        is_under = np.zeros(len(tree.edge), bool)
        is_under[tree.subtrees(tree.rows_of(node))] = True
        return self._pixels_of(is_under[tree.instances])

    def _pixels_of(self, is_chosen: Array) -> Array:
        pixels: Array = np.append(is_chosen, False)[self.ids]
        return pixels

    def interpolate(self, mesh: Mesh, values: ArrayLike, perspective: bool = True) -> Array:
        """(n, …) values at a mesh's vertices → (h, w, …) at its pixels, and zero elsewhere.

        Without `perspective` they vary linearly across the screen, rather than across the surface.
        """
        given, flat, tree = np.asarray(values, np.float64), self._setup.flat, self._setup.flat.tree
        if given.shape[:1] != (len(mesh.vertices),):
            raise ValueError(
                f"values must have a row for each of {len(mesh.vertices)} vertices, not shape {given.shape}"
            )
        is_mesh = np.array([other.faces is mesh.faces for other in tree.meshes], bool)
        if not is_mesh.any() and len(mesh.faces):
            raise ValueError(f"{mesh!r} is not in this frame's scene")
        y, x = np.nonzero(self._pixels_of(is_mesh[tree.mesh]) & (self.triangles >= 0))
        result, corners = np.zeros((*self.ids.shape, *given.shape[1:])), mesh.faces[self.triangles[y, x]]
        ids, points = self.ids[y, x], np.empty((*corners.shape, 3))
        for shape in np.unique(flat.mesh[ids]):
            has_shape = flat.mesh[ids] == shape
            points[has_shape] = flat.meshes[shape].vertices[corners[has_shape]]
        weights = barycentrics(self._setup, ids, points, np.column_stack([x, y]), perspective)
        result[y, x] = np.einsum("pc,pc...->p...", weights, given[corners])
        return result

    def inspect(self, x: int, y: int) -> PixelReport | None:
        """What one pixel shows, or None for the background."""
        if not (0 <= x < self.size[0] and 0 <= y < self.size[1]):
            raise ValueError(f"pixel ({x}, {y}) is outside the {self.size[0]}×{self.size[1]} picture")
        if self.ids[y, x] < 0:
            return None
        found = int(self.ids[y, x]), int(self.triangles[y, x]), float(self.depth[y, x]), self.normals[y, x].copy()
        return report_pixel(self._setup, x, y, *found)

    def snap(self, x: float, y: float, reach: float = 10) -> "Snap | None":
        """The vertex, centre or edge within `reach` pixels of a pixel; or else the face there; or else None."""
        from raster.measuring.aiming import snap_pixel

        return snap_pixel(self.sight, (self.depth, self.ids, self.triangles), (x, y), reach)

    def save(self, path: Target, format: str | None = None, *, quality: int | None = None) -> None:
        """A picture; or, as .npz, the outputs with the camera (in OpenCV's terms) and each id's path."""
        if suffix_for(path, format) != ".npz":
            save_image(path, self.color, format, quality)
            return
        arrays = {name: self._output(name) for name in self._setup.options.outputs or _USUAL}
        if "ids" in arrays:
            arrays |= path_arrays(["/".join(each) for each in self.paths])
        camera = self.camera
        intrinsics, world_to_camera = camera.to_opencv(self.size)
        save_arrays(path, **arrays, K=intrinsics, world_to_camera=world_to_camera, orthographic=camera.is_orthographic)

    def save_depth(self, path: Target, scale: float = 1000.0) -> None:
        """A 16-bit PNG of depth × scale, with 0 for the background. By default, metres become millimetres."""
        save_depth(path, self.depth, scale)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.color, dtype, copy=copy)

    def _repr_png_(self) -> bytes:
        return png_bytes(self.color)

    def __reduce__(self) -> Any:
        raise TypeError("a Frame holds its whole scene: pass on its arrays, such as frame.color, instead")
