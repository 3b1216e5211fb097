"""An OBJ file's parts. Objects hold groups, and a group has a mesh for each of its materials."""

import re
from dataclasses import replace
from functools import partial

import numpy as np

from raster.arrays import Array
from raster.formats.common.colors import is_filler
from raster.formats.common.corners import segments, split_seams
from raster.formats.common.numbers import byte_classes
from raster.formats.common.parts import Faces, Vertices, compacted, mesh_for_each, meshes_of, node_of
from raster.formats.common.side_files import mention
from raster.formats.common.table import Table, key, scan
from raster.formats.mtl import Library
from raster.formats.obj.indices import Indices
from raster.formats.obj.vertices import read_vertices
from raster.formats.source import Source
from raster.scene.graph import Node
from raster.scene.material import Material
from raster.scene.mesh import Mesh
from raster.scene.scene import Scene

_CLASSES = byte_classes(slashes=b"/")
_STATED_FACES = re.compile(rb"(?im)^#[ \t]*(?:faces:? *(\d{1,12})|(\d{1,12}) (?:faces|triangles))")
_MANY_PARTS, _SMALL_PART = 50, 300
"""With this many parts, those of fewer faces than this are made together."""
_Part = tuple[str, str, str]
"""The names of an object, a group and a material."""


def read(source: Source) -> Scene:
    return Scene(root=_Reader(scan(source, _CLASSES)).root())


class _Reader:
    def __init__(self, table: Table) -> None:
        self.table = table
        # A key holds four letters, so `usemap` would pass for `usemtl`. Like `maplib`, it only names a file.
        for row in table.rows("usemtl"):
            if table.text[table.offsets[row] : table.offsets[row] + 6].lower() == b"usemap":
                table.keys[row] = key("maplib")
        self.rows = {word: table.rows(word) for word in ("v", "vt", "vn")}
        self.vertices = read_vertices(table, self.rows["v"])
        self.indices = Indices(table, self.rows)
        self.uv = _padded(table.columns(self.rows["vt"], 1, "a texture coordinate", most=2), 2)
        self.normals = _padded(table.columns(self.rows["vn"], 3, "a normal"), 3)
        needs_library = bool(len(self.rows["vt"]) or len(table.rows("usemtl")))
        self.library = Library(table.source, [table.argument(row) for row in table.rows("mtllib")], needs_library)
        # The format's own way to name a texture, which no viewer shows.
        for name in dict.fromkeys(map(table.argument, table.rows("maplib"))):
            mention(table.source, name)
        self.statements = table.rows("o", "g", "usemtl")
        self.parts, self.part_after = self._parts()
        self.meshes: dict[tuple[str, str], list[Mesh]] = {}

    def root(self) -> Node:
        table = self.table
        self._add_faces(table.rows("f", "fo"))
        for word in ("l", "p"):
            self._add_lines_or_points(table.rows(word), joined=word == "l")
        self._check_curves()
        self._check_whole()
        if not self.meshes and len(self.rows["v"]):
            normals = self.normals[:-1] if len(self.rows["vn"]) == len(self.rows["v"]) else None
            return node_of(table.source.name, meshes_of(replace(self.vertices, normals=normals), None))
        return _hierarchy(table.source.name, self.meshes)

    def _parts(self) -> tuple[list[_Part], Array]:
        """The distinct parts, and the one in force at the start and after each statement."""
        owner = group = material = ""
        parts, after = {(owner, group, material): 0}, [0]
        for row, word in zip(self.statements.tolist(), self.table.keys[self.statements].tolist(), strict=True):
            name = self.table.argument(row)
            if word == key("o"):
                owner, group = name, ""
            elif word == key("g"):
                group = name
            elif self.table.line(row).lower().startswith("usemtl"):
                material = name
            after.append(parts.setdefault((owner, group, material), len(parts)))
        listed = list(parts)
        if not any(material for _, _, material in listed):
            listed = [(owner, group, self.library.implied(group, owner)) for owner, group, _ in listed]
        return listed, np.array(after, np.int32)

    def _part_of(self, rows: Array) -> Array:
        return np.repeat(self.part_after, np.diff(np.searchsorted(rows, self.statements), prepend=0, append=len(rows)))

    def _add_faces(self, rows: Array) -> None:
        if not len(rows):
            return
        sides, corners, uv, normals = self.indices.read(rows)
        widths = {word.count("/") - word.endswith("/") for word in self.table.line(rows[-1]).split()[1:]}
        if self.table.is_cut(rows[-1]) and (sides[-1] < 3 or len(widths) > 1):
            raise self.table.fault(rows[-1], "a face needs three whole corners")
        parts, made = self._part_of(rows), {}
        keys = self._batched(parts, sides, uv, normals)
        for batch, faces, places in Faces(corners, sides).grouped(keys):
            labels = (None if label is None or label[places].max() < 0 else label[places] for label in (uv, normals))
            vertices, faces = self._dressed(*compacted(self.vertices, faces), *labels)
            if batch >= 0:
                made[batch] = self._meshes(batch, vertices, faces)
            else:
                material_of = partial(self._material, mapped=vertices.uv is not None)
                meshes = mesh_for_each(vertices, faces, parts[keys == batch], material_of)
                made |= {part: [mesh] for part, mesh in meshes.items()}
        for part in sorted(made):
            self._add(part, made[part])

    def _batched(self, parts: Array, sides: Array, *labels: Array | None) -> Array:
        """Each face's part, or a negative number that small parts share where they have the same kinds of data."""
        if len(self.parts) < _MANY_PARTS or self.vertices.colors is not None:
            return parts
        is_small = np.bincount(parts, np.where(sides < 3, _SMALL_PART, 1)) < _SMALL_PART
        if not (is_small.any() and np.isfinite(self.vertices.positions).all()):
            return parts
        batches = np.full(len(is_small), -1)
        for bit, label in enumerate(labels):
            if label is not None:
                batches -= (np.bincount(np.repeat(parts, sides), label >= 0) > 0) << bit
        return np.where(is_small[parts], batches[parts], parts)

    def _dressed(
        self, vertices: Vertices, faces: Faces, uv: Array | None, normals: Array | None
    ) -> tuple[Vertices, Faces]:
        """With each corner's texture coordinates and normal on its vertex."""
        labels = [label for label in (uv, normals) if label is not None]
        if not labels:
            return vertices, faces
        corners, originals, witness = split_seams(faces.corners, len(vertices.positions), labels)
        vertices = replace(
            vertices.take(originals),
            uv=None if uv is None else self.uv.take(uv[witness], axis=0),
            normals=None if normals is None else self.normals.take(normals[witness], axis=0),
        )
        return vertices, replace(faces, corners=corners)

    def _add_lines_or_points(self, rows: Array, joined: bool) -> None:
        if not len(rows):
            return
        sides, corners, _, _ = self.indices.read(rows)
        for part, faces, _ in Faces(corners, sides).grouped(self._part_of(rows)):
            pieces = segments(faces.corners, faces.sides) if joined else faces.corners[:, None]
            self._add(part, self._meshes(part, *compacted(self.vertices, Faces.alike(pieces))))

    def _add(self, part: int, meshes: list[Mesh]) -> None:
        self.meshes.setdefault(self.parts[part][:2], []).extend(meshes)

    def _material(self, part: int, mapped: bool) -> Material | None:
        return self.library.material(self.parts[part][2], mapped)

    def _meshes(self, part: int, vertices: Vertices, faces: Faces) -> list[Mesh]:
        """Exporters give a part's colours more than once, so they do not multiply.

        A texture comes first, then the vertices' colours unless those only fill their place, and then the material's.
        """
        material = self._material(part, mapped=vertices.uv is not None)
        if material and vertices.colors is not None:
            if material.texture or is_filler(vertices.colors.take(faces.corners, axis=0)):
                vertices = replace(vertices, colors=None)
            else:
                material = replace(material, color=(1, 1, 1, material.color[3]))
        return meshes_of(vertices, faces, material)

    def _check_curves(self) -> None:
        table, source = self.table, self.table.source
        if len(curved := table.rows("surf", "curv")):
            cause = "free-form curves and surfaces cannot be read; export the model as polygons"
            if not self.meshes:
                raise table.error(curved[0], cause)
            source.warn(cause, table.line_number(curved[0]))

    def _check_whole(self) -> None:
        """OBJ has no counts and no end mark, but a file that stops early usually gives itself away."""
        table, source, last = self.table, self.table.source, len(self.table.keys) - 1
        if not len(self.rows["v"]) or (self.meshes and not source.ends_mid_line):
            return
        stated = _STATED_FACES.search(table.text, 0, 1000)
        promised, held = int(stated[1] or stated[2]) if stated else 0, len(table.rows("f", "fo"))
        if not self.meshes and (promised or len(self.rows["vt"]) or table.keys[-1] in (key("usemtl"), key("s"))):
            raise table.error(last, "the file is cut short: it ends before its faces")
        unused = np.ones(len(self.rows["v"]), bool)
        for corners in self.indices.named:
            unused[corners] = False
        if source.ends_mid_line and unused.any():
            if held < promised:
                raise table.error(last, f"the file is cut short: it holds {held:,} of {promised:,} faces")
            cause = f"the file may be cut short: this line has no end, and {unused.sum():,} vertices are in no face"
            source.warn(cause, table.line_number(last))


def _padded(block: Array, width: int) -> Array:
    """As float32, with a last row of zeros for the corners whose index is −1."""
    padded = np.zeros((len(block) + 1, width), np.float32)
    padded[:-1, : block.shape[1]] = block
    return padded


def _hierarchy(name: str, meshes: dict[tuple[str, str], list[Mesh]]) -> Node:
    """A level is left out where the file gives no name, or gives a group its object's."""
    objects: dict[str, dict[str, list[Mesh]]] = {}
    for (owner, group), found in meshes.items():
        objects.setdefault(owner, {})[group] = found
    if list(meshes) == [("", "")]:
        return node_of(name, meshes["", ""])
    nodes = []
    for owner, groups in objects.items():
        if owner and set(groups) in ({""}, {owner}):
            nodes.append(node_of(owner, *groups.values()))
        else:
            parts = [node_of(group or "default", found) for group, found in groups.items()]
            nodes += [Node(owner, children=parts)] if owner else parts
    return Node(name, children=nodes)
