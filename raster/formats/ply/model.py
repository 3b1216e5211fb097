"""What a PLY file's elements mean: vertices, faces, strips and edges, with their colours and textures."""

from dataclasses import replace

import numpy as np

from raster.arrays import Array, ranges
from raster.formats.common.colors import unit_colors, visible
from raster.formats.common.corners import as_indices, bad_index, face_at, split_seams, strip_triangles
from raster.formats.common.images import Images
from raster.formats.common.parts import Faces, Vertices, compacted, meshes_of, node_of
from raster.formats.ply.body import Records, read_body
from raster.formats.ply.header import Element, parse_header
from raster.formats.source import Source, printable
from raster.formats.splats.packing import ZEROTH_HARMONIC
from raster.scene.material import Material
from raster.scene.mesh import Mesh
from raster.scene.scene import Scene

_UV_NAMES = (("s", "t"), ("u", "v"), ("texture_u", "texture_v"), ("texture_s", "texture_t"))
_COLOR_NAMES = (("red", "green", "blue"), ("r", "g", "b"), ("diffuse_red", "diffuse_green", "diffuse_blue"))
_CORNER_NAMES = ("vertex_indices", "vertex_index", "vertex_ids", "vertex_list", "vertices", "indices")
_SPLAT_NAMES = frozenset(("rot_3", "packed_rotation"))


def read(source: Source) -> Scene:
    header = parse_header(source)
    body = read_body(source, header)
    if "vertex" not in body:
        raise source.error("the file has no 'vertex' element with anything in it")
    if "face" not in body and not _SPLAT_NAMES.isdisjoint(body["vertex"].values):
        from raster.formats.splats.ply import splat_scene

        return splat_scene(source, body)
    elements = header.elements
    positions = _columns(body["vertex"], ("x", "y", "z"))
    if positions is None:
        raise source.error("the 'vertex' element needs the properties x, y and z")
    normals = _columns(body["vertex"], ("nx", "ny", "nz"), ("normal_x", "normal_y", "normal_z"))
    uv = _columns(body["vertex"], *_UV_NAMES)
    vertices = Vertices(positions, normals, uv, _colors(body["vertex"], elements["vertex"]))
    model = _Model(source, vertices, header.textures)
    meshes = model.faces(body["face"], elements["face"]) if "face" in body else []
    meshes += model.strips(body["tristrips"]) if "tristrips" in body else []
    # Beside faces, the edge element usually lists their edges again.
    if not meshes and "edge" in body:
        meshes = model.edges(body["edge"], elements["edge"])
    return Scene(root=node_of(source.name, meshes or meshes_of(vertices, None)))


def _columns(records: Records, *spellings: tuple[str, ...]) -> Array | None:
    for names in spellings:
        if all(name in records.values and name not in records.lengths for name in names):
            return np.stack([records.values[name] for name in names], axis=1)
    return None


def _colors(records: Records, element: Element) -> Array | None:
    colors = _columns(records, *((*names, alpha) for names in _COLOR_NAMES for alpha in ("alpha", "a")), *_COLOR_NAMES)
    if colors is None:
        splat = _columns(records, ("f_dc_0", "f_dc_1", "f_dc_2"))
        return None if splat is None else unit_colors((0.5 + ZEROTH_HARMONIC * splat).clip(0, 1))
    kind = next(item.kind for item in element.properties.values() if item.name in ("red", "r", "diffuse_red"))
    return visible(colors.clip(0, 255).astype(np.uint8, copy=False)) if kind == "u1" else unit_colors(colors)


class _Model:
    def __init__(self, source: Source, vertices: Vertices, textures: list[str]) -> None:
        self.source, self.vertices, self.textures = source, vertices, textures
        self.images = Images(source)
        for name in textures:
            self.images.mention(name)

    def faces(self, records: Records, element: Element) -> list[Mesh]:
        name = self._corner_list(records, "face")
        sides = records.lengths[name]
        faces = Faces(self._checked(records, records.values[name], sides), sides, _colors(records, element))
        vertices = self.vertices
        if "texcoord" in records.lengths and len(faces.corners):
            vertices, faces = _with_corner_uv(vertices, faces, records.values["texcoord"], records.lengths["texcoord"])
        numbers = _columns(records, ("texnumber",))
        if numbers is None or len(self.textures) < 2:
            return self._meshes(vertices, faces, 0)
        parts = faces.grouped(numbers[:, 0].astype(np.int32))
        return [mesh for number, part, _ in parts for mesh in self._meshes(*compacted(vertices, part), number)]

    def strips(self, records: Records) -> list[Mesh]:
        name = self._corner_list(records, "tristrips")
        strips = records.values[name].astype(np.float64)
        # −1 ends a strip, as the end of a list does. An unsigned list has it as its largest number.
        strips[strips == 2**32 - 1] = -1
        strips = np.insert(strips, np.cumsum(records.lengths[name]), -1)
        corners = self._checked(records, strips[strip_triangles(strips)].ravel(), None)
        return self._meshes(self.vertices, Faces.alike(corners.reshape(-1, 3)), 0)

    def edges(self, records: Records, element: Element) -> list[Mesh]:
        ends = _columns(records, ("vertex1", "vertex2"))
        if ends is None:
            return []
        corners = self._checked(records, ends.ravel(), np.full(len(ends), 2))
        return meshes_of(self.vertices, Faces.alike(corners.reshape(-1, 2), _colors(records, element)))

    def _corner_list(self, records: Records, what: str) -> str:
        for name in _CORNER_NAMES:
            if name in records.lengths:
                return name
        raise self.source.error(f"the '{what}' element needs a list named vertex_indices")

    def _checked(self, records: Records, values: Array, sides: Array | None) -> Array:
        count = len(self.vertices.positions)
        corners, wrong = as_indices(values, count)
        if wrong is not None:
            record = 0 if sides is None else face_at(sides, wrong)
            raise self.source.error(f"in record {record:,}, {bad_index(values[wrong], count)}", records.line(record))
        return corners

    def _meshes(self, vertices: Vertices, faces: Faces, texture: int) -> list[Mesh]:
        image = None
        if vertices.uv is not None and 0 <= texture < len(self.textures):
            image = self.images.named(self.textures[texture])
        if image is not None:
            # MeshLab writes a default grey beside a texture, which would only darken it.
            name = printable(self.textures[texture])
            material = Material(texture=image, alpha_mode="auto", name=name)
            return meshes_of(replace(vertices, colors=None), replace(faces, colors=None), material)
        return meshes_of(vertices, faces)


def _with_corner_uv(vertices: Vertices, faces: Faces, values: Array, lengths: Array) -> tuple[Vertices, Faces]:
    """Faces whose list is not two numbers for each corner get zeros."""
    whole = lengths == 2 * faces.sides
    if not whole.any():
        return vertices, faces
    uv = np.zeros((len(faces.corners), 2), np.float32)
    places = ranges((np.cumsum(lengths) - lengths)[whole], lengths[whole])
    uv[np.repeat(whole, faces.sides)] = values[places].reshape(-1, 2)
    corners, originals, witness = split_seams(faces.corners, len(vertices.positions), [uv.view(np.int64)[:, 0]])
    return replace(vertices.take(originals), uv=uv[witness]), replace(faces, corners=corners)
