"""Geometry. Kernels do not check bounds, so shapes and indices are checked here, once, and then cannot change."""

import math
import warnings
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from raster.arrays import Array, StaysFrozen, frozen, number, numbers
from raster.caching import cached
from raster.errors import ModelWarning
from raster.scene import extents
from raster.scene.material import PLAIN, WHITE, Material
from raster.scene.mesh_arrays import checked_colors, checked_corners, checked_points, checked_rows
from raster.scene.rig import Rig

if TYPE_CHECKING:
    from raster.scene.colormap import ColorScale

_REMEDIES = {
    "material": "mesh.with_material(material)",
    "vertices": "mesh.with_vertices(vertices)",
    "colors": "mesh.with_colors(colors)",
    "face_colors": "mesh.with_colors(face_colors=colors)",
}
_OF_FACES = ("faces", "polygons", "face_colors")


class Mesh(StaysFrozen):
    """Triangles, lines or points with one material. Only its name can change.

    vertices      (n, 3); float32 stays float32, and anything else becomes float64
    faces         (m, 3) triangles, (m, 2) lines, None for points, or polygons: (m, 4 or more), or lists of any lengths.
                  As in VTK, each may start with its number of corners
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

    vertices: Array
    faces: Array
    material: Material
    name: str
    crease_angle: float
    reach: float
    """The size of the largest coordinate, or NaN. Unlike `bounds`, it costs nothing more."""
    normals: Array | None = None
    tangents: Array | None = None
    uv: Array | None = None
    uv2: Array | None = None
    colors: Array | None = None
    face_colors: Array | None = None
    polygons: Array | None = None
    values: Array | None = None
    """(n,) or (m,): what its colours stand for, if `with_values` gave them."""
    color_scale: "ColorScale | None" = None
    rig: Rig | None = None
    first_pose: "Mesh | None" = None
    """Of a mesh that was given other vertices or colours: the one whose faces and creases it has."""
    twin: "Mesh | None" = None
    """Of a mesh that was given another material or rig: the one whose arrays it has."""
    left_out = 0
    _with_none_left_out: dict[str, Array | None] | None = None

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
        points, given = checked_points(vertices, copy), vars(self)
        unpainted = PLAIN if colors is None and face_colors is None else WHITE
        given.update(
            vertices=points,
            reach=extents.reach(points),
            material=unpainted if material is None else _checked(material),
            crease_angle=number(crease_angle, "crease_angle"),
            name=name,
        )
        for what, rows, width in (("normals", normals, 3), ("tangents", tangents, 4), ("uv", uv, 2), ("uv2", uv2, 2)):
            if rows is not None:
                given[what] = checked_rows(rows, np.float32, width, what, copy, len(points))
        given["colors"] = checked_colors(colors, len(points), "colors")
        self._set_faces(faces, sides, face_colors, copy)
        self._leave_out_infinite(quiet)
        if self.material.texture and uv is None and uv2 is None and not quiet:
            warnings.warn("the texture is left out, as the mesh has no uv", ModelWarning, stacklevel=2)

    def __setattr__(self, name: str, value: Any) -> None:
        if name != "name":
            remedy = _REMEDIES.get(name, "a new Mesh")
            raise AttributeError(f"a mesh cannot be given {name!r} once it is made: set its node's mesh to {remedy}")
        vars(self)[name] = value

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"a mesh cannot lose its {name!r}: set its node's mesh to a new Mesh")

    def _set_faces(self, faces: Any, sides: ArrayLike | None, face_colors: ArrayLike | None, copy: bool) -> None:
        corners, counts = checked_corners(faces, sides, len(self.vertices), copy)
        colors = checked_colors(face_colors, len(corners if counts is None else counts), "face_colors")
        if counts is not None:
            from raster.scene.polygons import triangulate

            corners, polygons = triangulate(self.vertices, corners, counts)
            vars(self)["polygons"], colors = frozen(polygons), None if colors is None else frozen(colors[polygons])
        vars(self).update(faces=frozen(np.ascontiguousarray(corners, np.int32)), face_colors=colors)

    def _leave_out_infinite(self, quiet: bool) -> None:
        if math.isfinite(self.reach):
            return
        keep = np.asarray(np.isfinite(self.vertices).all(axis=1))[self.faces].all(axis=1)
        if left_out := int((~keep).sum()):
            whole = {name: getattr(self, name) for name in _OF_FACES}
            kept = {name: frozen(array[keep]) for name, array in whole.items() if array is not None}
            vars(self).update(kept, left_out=left_out, _with_none_left_out=whole, first_pose=None)
            if not quiet:
                warnings.warn(not_finite(left_out, self.kind), ModelWarning, stacklevel=3)

    def with_material(self, material: Material) -> Self:
        """The same geometry, shared, in another material."""
        return self._having(twin=self.twin or self, material=_checked(material))

    def with_rig(self, rig: Rig) -> Self:
        """The same geometry, as the bind pose of these joints and morph targets."""
        if not isinstance(rig, Rig):
            raise TypeError(f"expected a Rig, not {type(rig).__name__}")
        rig.check_fit(len(self.vertices))
        return self._having(twin=self.twin or self, rig=rig)

    def with_vertices(
        self,
        vertices: ArrayLike,
        normals: ArrayLike | None = None,
        *,
        tangents: ArrayLike | None = None,
        copy: bool = True,
    ) -> Self:
        """The same faces elsewhere. With no `normals` they are computed, sharp where the first pose is sharp."""
        count = len(self.vertices)
        points = checked_points(vertices, copy, count)
        moved = self._reshaped(
            vertices=points,
            reach=extents.reach(points),
            normals=None if normals is None else checked_rows(normals, np.float32, 3, "normals", copy, count),
            tangents=None if tangents is None else checked_rows(tangents, np.float32, 4, "tangents", copy, count),
        )
        # A pose with holes, or a placeholder of zeros, has no topology to pass on.
        if self._with_none_left_out or not self.reach:
            vars(moved).update(self._with_none_left_out or {}, left_out=0, _with_none_left_out=None, first_pose=None)
        moved._leave_out_infinite(quiet=False)
        return moved

    def with_colors(self, colors: ArrayLike | None = None, face_colors: ArrayLike | None = None) -> Self:
        """The same shape with these colours in place of its own. A polygon's triangles may share one face colour."""
        material, whole = self.material, self._with_none_left_out
        if material in (PLAIN, WHITE):
            material = PLAIN if colors is None and face_colors is None else WHITE
        if face_colors is not None and self.polygons is not None and len(self.faces):
            rows = numbers(face_colors, "face_colors")
            face_colors = rows[self.polygons] if rows.shape[:1] == (self.polygons[-1] + 1,) else rows
        return self._reshaped(
            colors=checked_colors(colors, len(self.vertices), "colors"),
            face_colors=checked_colors(face_colors, len(self.faces), "face_colors"),
            material=material,
            values=None,
            color_scale=None,
            _with_none_left_out=whole | {"face_colors": None} if whole and face_colors is None else None,
        )

    def with_values(
        self,
        values: ArrayLike,
        range: tuple[float | None, float | None] | None = None,
        *,
        colormap: Any = None,
        label: str = "",
        bar: bool = True,
        per: str | None = None,
    ) -> Self:
        """Coloured by a number for each vertex or face. Where the counts are equal, `per="face"` tells which."""
        from raster.scene.valued import valued

        return valued(self, values, range, colormap, label, bar, per)

    @property
    def interpolates_values(self) -> bool:
        return self.color_scale is not None and self.colors is not None and self.kind != "points"

    def _reshaped(self, **changes: Any) -> Self:
        return self._having(first_pose=self.first_pose or self.twin or self, twin=None, **changes)

    def _having(self, **changes: Any) -> Self:
        other = object.__new__(type(self))
        vars(other).update(self.__getstate__(), **changes)
        return other

    def can_stand_for(self, other: "Mesh") -> bool:
        """Whether the two differ only in the values at their vertices, so that they are shaded in the same way."""
        return self.faces is other.faces and self._traits == other._traits

    @cached
    def _traits(self) -> tuple[object, ...]:
        optional = self.normals, self.tangents, self.colors, self.face_colors, self.values
        is_opaque = all(each is None or each[:, 3].min(initial=255) == 255 for each in (self.colors, self.face_colors))
        return self.material, self.rig, is_opaque, *(array is None for array in optional)

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        for name in ("_traits", "_used", "used_vertices", "bounds"):
            state.pop(name, None)
        return state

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
        used = extents.used_by(self.faces, len(self.vertices))
        return None if used.all() else used

    @cached
    def bounds(self) -> Array:
        """(2, 3): the lowest and highest corner."""
        if (other := self.twin or self.first_pose) and other.vertices is self.vertices:
            return other.bounds
        return frozen(extents.box(self.used_vertices) if len(self.faces) else np.zeros((2, 3)))

    def support(self, directions: Array) -> Array:
        """(k, 3) → (k,): the greatest dot product of each direction with a vertex."""
        return extents.support(self.used_vertices, directions)


def not_finite(count: int, kind: str) -> str:
    return f"left out {count:,} {kind[:-1] if count == 1 else kind} for coordinates that are not finite"


def _checked(material: Material) -> Material:
    if not isinstance(material, Material):
        raise TypeError(f"material must be a raster.Material, not {type(material).__name__}")
    return material
