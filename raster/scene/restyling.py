"""A scene in one colour, or with wider lines, for one picture. The graph is left alone."""

from dataclasses import replace

from raster.arrays import Array
from raster.caching import memoized
from raster.scene.flat import Flat
from raster.scene.material import Material
from raster.scene.mesh import Mesh
from raster.scene.tree import Tree


def repainted(mesh: Mesh, material: Material, face_colors: Array | None = None) -> Mesh:
    """The same geometry without its own colours, or with these (triangles, 4) bytes in their place."""
    is_plain = mesh.colors is None and mesh.face_colors is None and face_colors is None
    return (mesh if is_plain else mesh.with_colors(None, face_colors)).with_material(material)


@memoized()
def restyled(flat: Flat, color: tuple[float, ...] | None, line_width: float | None) -> Flat:
    """Lines whose material has a width keep it."""
    return replace(flat, tree=_restyled(flat.tree, color, line_width))


@memoized()
def _restyled(tree: Tree, color: tuple[float, ...] | None, line_width: float | None) -> Tree:
    paints: dict[tuple[bool, float | None], Material] = {}

    def restyle(mesh: Mesh) -> Mesh:
        own = mesh.material
        width = (own.line_width or line_width) if mesh.kind == "lines" else None
        if color is None:
            return mesh.with_material(replace(own, line_width=width)) if width else mesh
        if (key := (own.double_sided, width)) not in paints:
            paints[key] = Material(color, double_sided=own.double_sided, line_width=width)
        return repainted(mesh, paints[key])

    return replace(tree, meshes=list(map(restyle, tree.meshes)))
