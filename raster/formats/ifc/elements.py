"""IFC buildings, which `ifclite-geom` tessellates, in the tree of their sites and storeys."""

from functools import cache
from typing import Any

import numpy as np

from raster.formats.common.exchange import entities, exchange_text, metres_per_unit, unescaped
from raster.formats.common.guard import guarded
from raster.formats.ifc.tessellation import tessellated
from raster.formats.source import Source, printable
from raster.scene.graph import Node
from raster.scene.material import Material
from raster.scene.mesh import Mesh
from raster.scene.packs import unpacked
from raster.scene.scene import Scene

_GROUPS = rb"IFC(?:PROJECT|SITE|BUILDING(?:STOREY)?|SPACE|ROOF|STAIR|RAMP|CURTAINWALL|ELEMENTASSEMBLY|BRIDGE|ROAD)\s*\("


def read(source: Source) -> Scene:
    text = exchange_text(source)
    elements, panes = guarded(tessellated, source)
    unit = metres_per_unit(text)
    meshes = _meshes(source, [*elements.values(), *panes.values()], unit or 1) if elements else []
    nodes = {number: Node(mesh.name, mesh) for number, mesh in zip(elements, meshes, strict=False)}
    for number, mesh in zip(panes, meshes[len(elements) :], strict=True):
        nodes[number].add(Node(mesh.name, mesh))
    scene = Scene(root=_tree(source.name, text, nodes))
    scene.metres_per_unit = unit
    return scene


def _meshes(source: Source, elements: list[Any], unit: float) -> list[Mesh]:
    """Made together, since a building has tens of thousands."""
    sizes = np.array([(0, 0), *((len(part["vertices"]), len(part["faces"])) for part in elements)])
    source.budget.spend(int(sizes.sum()), "its elements' meshes")
    vertex_starts, face_starts = (sizes.cumsum(axis=0) // (24, 12)).T
    vertices = np.frombuffer(b"".join(part["vertices"] for part in elements), "<f8").reshape(-1, 3) / unit
    faces = np.frombuffer(b"".join(part["faces"] for part in elements), "<i4").reshape(-1, 3)
    faces = faces + np.repeat(vertex_starts[:-1].astype(np.int32), np.diff(face_starts))[:, None]
    material = cache(lambda *color: Material(np.clip(color, 0, 1)))
    materials = [material(*part["color"]) for part in elements]
    if (whole := Mesh(vertices, faces, copy=False, quiet=True)).left_out:
        raise source.error("the file may be damaged: an element's coordinates are not finite")
    meshes = unpacked(whole, vertex_starts, face_starts, materials)
    for mesh, part in zip(meshes, elements, strict=True):
        mesh.name = printable(part["name"] or part["ifc_type"])
    return meshes


def _tree(name: str, text: bytes, nodes: dict[int, Node]) -> Node:
    parents: dict[int, int] = {}
    for relation in entities(text, rb"IFCREL(?:CONTAINEDINSPATIALSTRUCTURE|AGGREGATES)").values():
        whole, parts = (4, 5) if relation.keyword == b"IFCRELAGGREGATES" else (5, 4)
        parents |= dict.fromkeys(relation.references(parts), relation.reference(whole))
    groups, root = entities(text, _GROUPS), Node(name)
    placed: set[int] = set()
    for number in list(nodes):
        # Climbs until it meets the tree. What has no parent, or is its own ancestor, hangs from the root.
        chain: set[int] = set()
        while number not in placed:
            placed.add(number)
            chain.add(number)
            parent = parents.get(number, number)
            if parent in chain:
                root.add(nodes[number])
                break
            if parent not in nodes:
                label = unescaped(groups[parent].string(2)) if parent in groups else ""
                nodes[parent] = Node(label or f"#{parent}")
            nodes[parent].add(nodes[number])
            number = parent
    return root
