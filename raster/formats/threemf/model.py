"""A 3MF model's build: items that place objects, which are meshes or are made of other objects."""

from pathlib import PurePosixPath
from xml.etree.ElementTree import Element

import numpy as np

from raster.arrays import Array, Matrix
from raster.formats.common.corners import as_indices, bad_index
from raster.formats.common.markup import where
from raster.formats.common.parts import Faces, Vertices, adopt, compacted, distinct, node_of
from raster.formats.source import Source, printable, quoted
from raster.formats.threemf.package import Package, normal_name
from raster.formats.threemf.paint import painted_filaments
from raster.formats.threemf.part import MISSING, TRIANGLE, VERTEX, Part
from raster.formats.threemf.properties import Properties
from raster.formats.threemf.slicers import Note, Volume, slicer_notes
from raster.scene.graph import Node
from raster.scene.packs import unpacked
from raster.scene.scene import Scene

# Parts of the namespaces that a model may require. Slices only repeat what the mesh beside them says.
_EXTENSIONS = ("/core/", "/production/", "/material/", "/slice/", "/trianglesets/")
_METRES = {"micron": 1e-6, "millimeter": 1e-3, "centimeter": 0.01, "inch": 0.0254, "foot": 0.3048, "meter": 1.0}
_SMALL_OBJECT = 2000
"""With fewer triangles, it is read together with others like it."""
_Unfilled = tuple[Node, Part, Element, int]
"""An object's node, where it is written, and its filament."""


def read(source: Source) -> Scene:
    builder = _Builder(Package(source))
    scene = Scene(root=builder.root())
    scene.metres_per_unit = _METRES.get(builder.main.root.get("unit", "millimeter").strip().lower())
    return scene


class _Builder:
    """Each item or component becomes a node with its own name and transform, which shares its object's contents."""

    def __init__(self, package: Package) -> None:
        self.package, self.properties = package, Properties(package)
        self.notes = slicer_notes(package)
        self.parts: dict[str, Part] = {}
        self.objects: dict[tuple[str, str, int], Node] = {}
        self.unfilled: list[_Unfilled] = []
        self.uses: list[tuple[Node, Node]] = []
        self.main = self._part(package.main_part())

    def root(self) -> Node:
        """With nothing in its build, a file shows the objects that no other contains."""
        root, main = Node(self.package.source.name), self.main
        inner = {use.get("objectid") for use in main.root.iter("component") if "path" not in use.attrib}
        loose = [item for item in main.root.iterfind("resources/object") if item.get("id") not in inner]
        self._place(root, main, main.root.findall("build/item") or loose, [], 1)
        alike: dict[object, list[_Unfilled]] = {}
        for each in self.unfilled:
            if form := self._plain_form(*each[1:3]):
                alike.setdefault(form, []).append(each)
            else:
                self._fill(*each)
        for members in alike.values():
            if len(members) == 1 or not self._fill_together(members):
                for each in members:
                    self._fill(*each)
        for node, contents in self.uses:
            adopt(node, contents, self.package.source.budget)
        return root

    def _part(self, name: str) -> Part:
        if name not in self.parts:
            part = self.parts[name] = Part(self.package, name)
            for prefix in part.root.get("requiredextensions", "").split():
                namespace = part.root.get(f"xmlns:{prefix}", prefix)
                if not any(known in namespace for known in _EXTENSIONS):
                    lacking = quoted(namespace.partition("/3dmanufacturing/")[2] or namespace)
                    raise part.source.error(f"it requires the extension {lacking}, which cannot be read")
        return self.parts[name]

    def _place(self, parent: Node, part: Part, uses: list[Element], volumes: list[Volume], filament: int) -> None:
        noted = {volume.id: volume for volume in volumes}
        for use in uses:
            with part.source.place(where(use)):
                number = use.attrib["id" if use.tag == "object" else "objectid"]
                home = self._part(normal_name(use.attrib["path"])) if "path" in use.attrib else part
                volume = noted.get(number, Volume())
                own = volume.filament or self._note(home, number).filament
                contents = self._object(home, number, self._known(own, filament))
                self.uses.append((parent.add(Node(volume.name or contents.name, None, _transform(use))), contents))
                parent.edges[-1].visible = volume.printed
        _name_apart(parent)

    def _known(self, filament: int, inherited: int) -> int:
        return filament if 0 < filament <= len(self.properties.filaments) else inherited

    def _object(self, part: Part, number: str, filament: int) -> Node:
        key = part.name, number, filament
        if key not in self.objects:
            element = part.objects.get(number)
            if element is None:
                raise ValueError(f"there is no object {quoted(number)} in {quoted(part.name)}")
            name = self._note(part, number).name or element.get("name")
            stem = f"object_{number}" if part is self.main else PurePosixPath(part.name).stem
            self.objects[key] = Node(name or stem)
            self.unfilled.append((self.objects[key], part, element, filament))
        return self.objects[key]

    def _note(self, part: Part, number: str) -> Note:
        return self.notes.get(number, Note()) if part is self.main else Note()

    def _plain_form(self, part: Part, element: Element) -> tuple[object, ...] | None:
        """Of a small object that is one mesh in one colour: all that decides how it looks."""
        mesh = element.find("mesh")
        if (
            mesh is None
            or element.find("components") is not None
            or self.properties.filaments
            or "id" not in element.attrib
        ):
            return None
        if [(each.tag, "span" in each.attrib) for each in mesh] != [("vertices", True), ("triangles", True)]:
            return None
        count, width = part.rows(mesh[1], TRIANGLE).shape
        is_plain = 0 < count < _SMALL_OBJECT and width == 3 and len(self._note(part, element.attrib["id"]).volumes) < 2
        return (part, element.get("pid"), element.get("pindex")) if is_plain else None

    def _fill_together(self, members: list[_Unfilled]) -> bool:
        """False if any is unusual or at fault, which only filling each in turn can name."""
        _, part, first, _ = members[0]
        lists = [element.findall("mesh")[0] for _, _, element, _ in members]
        positions = [part.rows(vertices, VERTEX) for vertices, _ in lists]
        corners = [part.rows(triangles, TRIANGLE) for _, triangles in lists]
        vertex_starts, face_starts = (np.cumsum([0, *map(len, each)]) for each in (positions, corners))
        try:
            joined = np.concatenate(corners) + np.repeat(vertex_starts[:-1], np.diff(face_starts))[:, None]
            vertices, joined, properties = _geometry(np.concatenate(positions), joined)
            self.package.source.budget.spend(vertices.positions.nbytes + joined.nbytes, "these meshes")
            (whole,) = self.properties.meshes(part, first, vertices, Faces.alike(joined), properties)
            if whole.left_out or len(whole.vertices) != vertex_starts[-1]:
                return False
            meshes = unpacked(whole, vertex_starts, face_starts, [whole.material] * len(members))
        except (ValueError, KeyError, ArithmeticError, IndexError):
            return False
        for (node, *_), mesh in zip(members, meshes, strict=True):
            node.mesh, mesh.name = mesh, printable(node.name)
        return True

    def _fill(self, node: Node, part: Part, element: Element, filament: int) -> None:
        with part.source.place(where(element)):
            self._read_object(node, part, element, filament)

    def _read_object(self, node: Node, part: Part, element: Element, filament: int) -> None:
        volumes = self._note(part, element.attrib["id"]).volumes
        if (components := element.find("components")) is not None:
            self._place(node, part, components.findall("component"), volumes, filament)
        if (mesh := element.find("mesh")) is None:
            return
        if mesh.find("beamlattice") is not None:
            self.package.source.warn("a beam lattice is left out: only meshes can be read")
        vertices, corners, properties = _geometry(
            part.rows(mesh.find("vertices"), VERTEX), part.rows(mesh.find("triangles"), TRIANGLE)
        )
        self.package.source.budget.spend(vertices.positions.nbytes + corners.nbytes, "this mesh")
        brushed = part.text(mesh.find("triangles")) if self.properties.filaments else b""
        painted = painted_filaments(brushed, len(corners))

        def piece(name: str, rows: slice, volume: Volume) -> Node:
            own, faces = vertices, Faces.alike(corners[rows])
            if len(faces.sides) < len(corners):
                own, faces = compacted(own, faces)
            if (properties.size and properties.max() > MISSING) or "pid" in element.attrib:
                return node_of(name, self.properties.meshes(part, element, own, faces, properties[rows]))
            strokes = None if painted is None else painted[rows]
            return node_of(name, self.properties.printed(own, faces, self._known(volume.filament, filament), strokes))

        if len(volumes) < 2 or not _tile(volumes, len(corners)):
            adopt(node, piece(node.name, slice(None), [*volumes, Volume()][0]), self.package.source.budget)
            return
        for volume in volumes:
            node.add(piece(volume.name or node.name, slice(volume.first, volume.last + 1), volume))
            node.edges[-1].visible = volume.printed
        _name_apart(node)


def _name_apart(parent: Node) -> None:
    for child, name in zip(parent.children, distinct(child.name for child in parent.children), strict=True):
        child.name = name


def _tile(volumes: list[Volume], triangles: int) -> bool:
    """Whether the volumes follow on from one another and cover the mesh."""
    ends = [volume.last + 1 for volume in volumes]
    return [volume.first for volume in volumes] == [0, *ends[:-1]] and ends[-1] == triangles and ends == sorted(ends)


def _geometry(positions: Array, triangles: Array) -> tuple[Vertices, Array, Array]:
    """The vertices, the (t, 3) corners, and each triangle's pid, p1, p2 and p3: (t, 4), or (t, 0) if none has any."""
    if (positions == MISSING).any():
        raise ValueError(f"vertex {np.argmax(positions == MISSING) // 3:,} needs a number for each of x, y and z")
    corners, wrong = as_indices(triangles[:, :3], len(positions))
    if wrong is not None:
        value = triangles[wrong // 3, wrong % 3]
        cause = "v1, v2 and v3 must each be a number" if value == MISSING else bad_index(value, len(positions))
        raise ValueError(f"in triangle {wrong // 3:,}, {cause}")
    return Vertices(positions), corners, triangles[:, 3:]


def _transform(use: Element) -> Matrix | None:
    """3MF's twelve numbers are the columns of the matrix."""
    if not use.get("transform", "").strip():
        return None
    numbers = list(map(float, use.attrib["transform"].replace(",", ".").split()))
    if len(numbers) != 12:
        raise ValueError(f"its transform must have 12 numbers, not {len(numbers)}")
    return np.array([*numbers[0::3], *numbers[1::3], *numbers[2::3], 0.0, 0.0, 0.0, 1.0]).reshape(4, 4)
