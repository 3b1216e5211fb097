"""Geometry. Kernels do not check bounds, so shapes and indices are checked here, once, and then cannot change."""

import math
import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from raster.arrays import Array, StaysFrozen, finite, frozen, numbers
from raster.caching import cached, without_memos
from raster.errors import ModelWarning
from raster.scene.material import PLAIN, WHITE, Material
from raster.scene.picture import rgba_bytes
from raster.scene.rig import Rig

_CHUNK = 1 << 16
"""Values per numpy call in passes over a whole mesh, so that temporaries stay in cache."""


class Mesh(StaysFrozen):
    """Triangles, lines or points with one material. Only its name can change.

    vertices      (n, 3); float32 stays float32, and anything else becomes float64
    faces         (m, 3) triangles, (m, 2) lines, None for points, or polygons: (m, 4 or more), or lists of any lengths
    normals       (n, 3) of any length. Missing or zero ones are computed, sharp past `crease_angle` degrees
    tangents      (n, 4), as in glTF: the way that u grows, and ±1 such that v grows along ±normal × tangent
    uv, uv2       (n, 2); v = 0 is the image's bottom row
    colors        (n, 3 or 4) sRGB, floats from 0 to 1 or integers to 255; held as (n, 4) uint8
    face_colors   (m, 3 or 4), likewise
    sides         (m,): `faces` is then flat, and lists this many corners for each polygon in turn
    copy          False adopts the caller's arrays where their type is right, and freezes them
    quiet         True gives no warnings. `.left_out` counts the faces with coordinates that are not finite

    `.faces` holds (t, 3), (t, 2) or (t, 1) int32. Where polygons were split, `.polygons` (t,) gives each triangle's.
    """

    rig: Rig | None = None
    values: Array | None = None
    """(n,) what its colours stand for, if `with_values` gave them."""
    first_pose: "Mesh | None" = None
    """Of a mesh that was given other vertices or colours: the one whose faces and creases it has."""
    twin: "Mesh | None" = None
    """Of a mesh that was given another material or rig: the one whose arrays it has."""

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
        tangents: ArrayLike | None = None,
        sides: ArrayLike | None = None,
        crease_angle: float = 40.0,
        name: str = "",
        copy: bool = True,
        quiet: bool = False,
    ) -> None:
        self.vertices = _points(vertices, copy)
        count = len(self.vertices)
        self.normals = None if normals is None else _rows(normals, np.float32, 3, "normals", copy, count)
        self.tangents = None if tangents is None else _rows(tangents, np.float32, 4, "tangents", copy, count)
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
        self.left_out = 0
        if counts is not None:
            from raster.scene.polygons import triangulate

            corners, source = triangulate(self.vertices, corners, counts)
            self.polygons = frozen(source)
            self.face_colors = None if self.face_colors is None else frozen(self.face_colors[source])
        self.reach = _reach(self.vertices)
        """The size of the largest coordinate, or NaN. Unlike `bounds`, it costs nothing more."""
        self.faces = frozen(np.ascontiguousarray(corners, np.int32))
        if not math.isfinite(self.reach):
            vars(self).update(self._finite_faces())

    def with_material(self, material: Material) -> "Mesh":
        """The same geometry, shared, in another material."""
        return self._having(twin=self.twin or self, material=_checked(material), derived=self.derived)

    def with_rig(self, rig: Rig) -> "Mesh":
        """The same geometry, as the bind pose of these joints and morph targets."""
        if not isinstance(rig, Rig):
            raise TypeError(f"expected a Rig, not {type(rig).__name__}")
        rig.check_fit(len(self.vertices))
        return self._having(twin=self.twin or self, rig=rig, derived=self.derived)

    def with_vertices(
        self,
        vertices: ArrayLike,
        normals: ArrayLike | None = None,
        *,
        tangents: ArrayLike | None = None,
        copy: bool = True,
    ) -> "Mesh":
        """The same faces elsewhere. With no `normals` they are computed, sharp where the first pose is sharp."""
        count = len(self.vertices)
        points = _points(vertices, copy, count)
        moved = self._reshaped(
            vertices=points,
            reach=_reach(points),
            normals=None if normals is None else _rows(normals, np.float32, 3, "normals", copy, count),
            tangents=None if tangents is None else _rows(tangents, np.float32, 4, "tangents", copy, count),
        )
        if not (math.isfinite(moved.reach) or np.isfinite(moved.used_vertices).all()):
            # With faces left out, it has no longer the first pose's topology.
            moved = moved._having(first_pose=None, **moved._finite_faces())
            warnings.warn(not_finite(moved.left_out, moved.kind), ModelWarning, stacklevel=2)
        return moved

    def with_colors(self, colors: ArrayLike | None = None, face_colors: ArrayLike | None = None) -> "Mesh":
        """The same shape with these colours in place of its own. A polygon's triangles may share one face colour."""
        material = self.material
        if material in (PLAIN, WHITE):
            material = PLAIN if colors is None and face_colors is None else WHITE
        if face_colors is not None and self.polygons is not None and len(self.faces):
            face_colors = numbers(face_colors, "face_colors")
            face_colors = (
                face_colors[self.polygons] if face_colors.shape[:1] == (self.polygons[-1] + 1,) else face_colors
            )
        return self._reshaped(
            colors=_colors(colors, len(self.vertices), "colors"),
            face_colors=_colors(face_colors, len(self.faces), "face_colors"),
            material=material,
            values=None,
        )

    def with_values(self, values: ArrayLike, span: tuple[float, float] | None = None) -> "Mesh":
        """Coloured by a number for each vertex, on a scale over `span`."""
        from raster.scene.colormap import color_map

        kept = frozen(np.array(numbers(values, "values")))
        return self.with_colors(color_map(kept, span))._having(values=kept)

    def _reshaped(self, **changes: Any) -> "Mesh":
        return self._having(first_pose=self.first_pose or self.twin or self, twin=None, **changes)

    def _having(self, **changes: Any) -> "Mesh":
        other = object.__new__(type(self))
        vars(other).update(self.__getstate__(), **changes)
        return other

    def _finite_faces(self) -> dict[str, Any]:
        """The fields that change when faces with coordinates that are not finite are left out."""
        keep = np.asarray(np.isfinite(self.vertices).all(axis=1))[self.faces].all(axis=1)
        arrays = {name: getattr(self, name) for name in ("faces", "polygons", "face_colors")}
        kept = {name: frozen(array[keep]) for name, array in arrays.items() if array is not None}
        return {**kept, "left_out": int((~keep).sum())}

    def can_stand_for(self, other: "Mesh") -> bool:
        """Whether the two differ only in the values at their vertices, so that they are shaded in the same way."""
        return self.faces is other.faces and self._traits == other._traits

    @cached
    def _traits(self) -> tuple[object, ...]:
        are_missing = [
            array is None for array in (self.normals, self.tangents, self.colors, self.face_colors, self.values)
        ]
        is_opaque = all(each is None or each[:, 3].min(initial=255) == 255 for each in (self.colors, self.face_colors))
        return self.material, self.rig, *are_missing, is_opaque

    def __getstate__(self) -> dict[str, Any]:
        state = without_memos(self)
        for name in ("_traits", "_used", "used_vertices", "bounds"):
            state.pop(name, None)
        return {**state, "derived": {}, "surface": None}

    def __repr__(self) -> str:
        return f"<Mesh {self.name!r}: {len(self.faces)} {self.kind}>"

    @property
    def kind(self) -> str:
        """ "triangles", "lines" or "points"."""
        return ("points", "lines", "triangles")[int(self.faces.shape[1]) - 1]

    @cached
    def used_vertices(self) -> Array:
        """(k, 3): the vertices that some face names."""
        used = (self.first_pose or self.twin or self)._used
        return self.vertices if used is None else self.vertices[used]

    @cached
    def _used(self) -> Array | None:
        """None if all are."""
        used = np.zeros(len(self.vertices), bool)
        corners = self.faces.ravel()
        for start in range(0, len(corners), _CHUNK):
            used[corners[start : start + _CHUNK].astype(np.intp)] = True
        return None if used.all() else used

    @cached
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


def _points(value: ArrayLike, copy: bool, count: int | None = None) -> Array:
    points = numbers(value, "vertices")
    return _rows(points, np.float32 if points.dtype == np.float32 else np.float64, 3, "vertices", copy, count)


def _reach(points: Array) -> float:
    return float(np.maximum(points.max(initial=0), -points.min(initial=0)))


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
