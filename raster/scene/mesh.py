"""Geometry. Kernels do not check bounds, so shapes and indices are checked here, once, and then cannot change."""

import copy as copying
import math
import warnings
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from raster.arrays import Array, StaysFrozen, finite, frozen, numbers
from raster.errors import ModelWarning
from raster.scene.material import PLAIN, WHITE, Material, rgba_bytes

_CHUNK = 1 << 16
"""Values per numpy call in passes over a whole mesh, so that temporaries stay in cache."""


class Mesh(StaysFrozen):
    """Triangles, lines or points with one material. Only its name can change.

    vertices      (n, 3); float32 stays float32, and anything else becomes float64
    faces         (m, 3) triangles, (m, 2) lines, None for points, or polygons: (m, 4 or more), or lists of any lengths
    normals       (n, 3) of any length. Missing or zero ones are computed, sharp past `crease_angle` degrees
    uv, uv2       (n, 2); v = 0 is the image's bottom row
    colors        (n, 3 or 4) sRGB, floats from 0 to 1 or integers to 255; held as (n, 4) uint8
    face_colors   (m, 3 or 4), likewise
    sides         (m,): `faces` is then flat, and lists this many corners for each polygon in turn
    copy          False adopts the caller's arrays where their type is right, and freezes them
    quiet         True gives no warnings. `.left_out` counts the faces with coordinates that are not finite

    `.faces` holds (t, 3), (t, 2) or (t, 1) int32. Where polygons were split, `.polygons` (t,) gives each triangle's.
    """

    def __init__(
        self,
        vertices: ArrayLike,
        faces: Any = None,
        normals: ArrayLike | None = None,
        uv: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        material: Material | None = None,
        *,
        face_colors: ArrayLike | None = None,
        uv2: ArrayLike | None = None,
        sides: ArrayLike | None = None,
        crease_angle: float = 40.0,
        name: str = "",
        copy: bool = True,
        quiet: bool = False,
    ) -> None:
        points = numbers(vertices, "vertices")
        self.vertices = _rows(points, np.float32 if points.dtype == np.float32 else np.float64, 3, "vertices", copy)
        count = len(self.vertices)
        self.normals = None if normals is None else _rows(normals, np.float32, 3, "normals", copy, count)
        self.uv = None if uv is None else _rows(uv, np.float32, 2, "uv", copy, count)
        self.uv2 = None if uv2 is None else _rows(uv2, np.float32, 2, "uv2", copy, count)
        self.colors = _colors(colors, count, "colors")
        unpainted = PLAIN if colors is None and face_colors is None else WHITE
        self.material = unpainted if material is None else _checked(material)
        self.crease_angle = float(finite(crease_angle, (), "crease_angle"))
        self.name = name
        self.derived: dict[Any, Any] = {}
        """What the pipeline has worked out about this geometry."""
        self.surface: Any = None
        """And about it in this material."""
        self._set_faces(faces, sides, face_colors, copy)
        if self.left_out and not quiet:
            warnings.warn(not_finite(self.left_out, self.kind), ModelWarning, stacklevel=2)
        if self.material.texture and uv is None and uv2 is None and not quiet:
            warnings.warn("the texture is left out, as the mesh has no uv", ModelWarning, stacklevel=2)

    def __setattr__(self, name: str, value: Any) -> None:
        # `faces` is set last. Until the mesh is first drawn nothing depends on its colours, so a copy can be repainted.
        if "faces" in vars(self) and name not in ("name", "derived", "surface"):
            if name not in ("colors", "face_colors") or self.derived:
                remedy = "mesh.with_material(material)" if name == "material" else "a new Mesh"
                raise AttributeError(
                    f"a mesh cannot be given {name!r} once it is made: set its node's mesh to {remedy}"
                )
            value = _colors(value, len(self.vertices if name == "colors" else self.faces), name)
        vars(self)[name] = value

    def _set_faces(self, faces: Any, sides: ArrayLike | None, face_colors: ArrayLike | None, copy: bool) -> None:
        corners, counts = _corners(faces, sides, len(self.vertices), copy)
        self.face_colors = _colors(face_colors, len(corners if counts is None else counts), "face_colors")
        self.polygons: Array | None = None
        self.left_out, source = 0, None
        if counts is not None:
            from raster.scene.polygons import triangulate

            corners, source = triangulate(self.vertices, corners, counts)
            self.polygons = frozen(source)
        self.reach = float(np.maximum(self.vertices.max(initial=0), -self.vertices.min(initial=0)))
        """The size of the largest coordinate, or NaN. Unlike `bounds`, it costs nothing more."""
        if not math.isfinite(self.reach):
            keep = np.asarray(np.isfinite(self.vertices).all(axis=1))[corners].all(axis=1)
            self.left_out = int((~keep).sum())
            corners, source = corners[keep], np.flatnonzero(keep) if source is None else source[keep]
            self.polygons = None if counts is None else frozen(source)
        if source is not None and self.face_colors is not None:
            self.face_colors = frozen(self.face_colors[source])
        self.faces = frozen(np.ascontiguousarray(corners, np.int32))

    def with_material(self, material: Material) -> "Mesh":
        """The same geometry, shared, in another material."""
        other = copying.copy(self)
        vars(other).update(derived=self.derived, material=_checked(material))
        return other

    def __getstate__(self) -> dict[str, Any]:
        # What is derived holds addresses in this process.
        return {**self.__dict__, "derived": {}, "surface": None}

    def __repr__(self) -> str:
        return f"<Mesh {self.name!r}: {len(self.faces)} {self.kind}>"

    @property
    def kind(self) -> str:
        """ "triangles", "lines" or "points"."""
        return ("points", "lines", "triangles")[int(self.faces.shape[1]) - 1]

    @cached_property
    def used_vertices(self) -> Array:
        """(k, 3): the vertices that some face names."""
        used = np.zeros(len(self.vertices), bool)
        corners = self.faces.ravel()
        for start in range(0, len(corners), _CHUNK):
            used[corners[start : start + _CHUNK].astype(np.intp)] = True
        return self.vertices if used.all() else self.vertices[used]

    @cached_property
    def bounds(self) -> Array:
        """(2, 3): the lowest and highest corner."""
        reach = self.support(np.vstack([-np.eye(3), np.eye(3)]))
        return frozen(np.array([-reach[:3], reach[3:]]) if len(self.faces) else np.zeros((2, 3)))

    def support(self, directions: Array) -> Array:
        """(k, 3) → (k,): the greatest dot product of each direction with a vertex."""
        points, reach = self.used_vertices, np.full(len(directions), -np.inf)
        step = max(256, _CHUNK // max(1, len(directions)))
        for start in range(0, len(points), step):
            np.maximum(reach, (directions @ points[start : start + step].astype(np.float64).T).max(axis=1), out=reach)
        return reach


def not_finite(count: int, kind: str) -> str:
    return f"left out {count:,} {kind[:-1] if count == 1 else kind} for coordinates that are not finite"


def _checked(material: Material) -> Material:
    if not isinstance(material, Material):
        raise TypeError(f"material must be a raster.Material, not {type(material).__name__}")
    return material


def _rows(value: ArrayLike, dtype: type, width: int, what: str, copy: bool, count: int | None = None) -> Array:
    with np.errstate(over="ignore", invalid="ignore"):
        array: Array = np.array(numbers(value, what), dtype=dtype, order="C", copy=copy or None)
    if not array.size:
        array = array.reshape(0, width)
    if array.ndim != 2 or array.shape[1] != width or count not in (None, len(array)):
        raise ValueError(f"{what} must have shape ({'n' if count is None else count}, {width}), not {array.shape}")
    return frozen(array)


def _colors(value: ArrayLike | None, count: int, what: str) -> Array | None:
    if value is None:
        return None
    array = numbers(value, what)
    if array.shape not in ((count, 3), (count, 4)):
        raise ValueError(f"{what} must have shape ({count}, 3) or ({count}, 4), not {array.shape}")
    return rgba_bytes(array, what)


def _corners(faces: Any, sides: ArrayLike | None, vertex_count: int, copy: bool) -> tuple[Array, Array | None]:
    """Checked indices: (m, 1 to 3) and None, or flat polygons and the number of sides of each."""
    if faces is None:
        return np.arange(vertex_count, dtype=np.int32)[:, None], None
    is_listed = isinstance(faces, list | tuple) or (isinstance(faces, np.ndarray) and faces.dtype == object)
    if sides is None and is_listed and len({np.size(face) for face in faces}) > 1:
        faces, sides = np.concatenate(faces), [len(face) for face in faces]
    given = numbers(faces, "faces")
    if given.size and not (given.min() >= 0 and given.max() < vertex_count):
        wrong = given.min() if given.min() < 0 else given.max()
        numbering = f"the vertices are numbered 0 to {vertex_count - 1}" if vertex_count else "there are no vertices"
        raise ValueError(f"a face names vertex {wrong}, but {numbering}")
    corners = np.array(given, dtype=np.int32, order="C", copy=copy or None)
    if given.dtype.kind not in "iu" and (corners != given).any():
        raise ValueError("faces must hold whole numbers")
    if not corners.size:
        return corners.reshape(0, 3), None
    if sides is None:
        if corners.ndim != 2:
            raise ValueError(f"faces must have shape (m, corners), not {corners.shape}")
        if corners.shape[1] <= 3:
            return corners, None
        sides = np.full(len(corners), corners.shape[1])
    counts = np.asarray(sides, dtype=np.int64)
    if counts.ndim != 1 or counts.sum() != corners.size or counts.min() < 3:
        raise ValueError("each polygon needs three corners or more, and sides must add up to the length of faces")
    return (corners.reshape(-1, 3), None) if counts.max() == 3 else (corners.ravel(), counts)
