"""IFC buildings, which `ifclite-geom` tessellates, in the tree of their sites and storeys."""

from functools import cache
from typing import Any

import numpy as np

from raster.formats.common.exchange import entities, exchange_text, metres_per_unit, unescaped
from raster.formats.common.guard import guarded
from raster.formats.common.source import Source, printable
from raster.scene.graph import Node
from raster.scene.material import Material
from raster.scene.mesh import Mesh
from raster.scene.scene import Scene

_NOT_MATTER = {"IfcOpeningElement", "IfcOpeningStandardCase", "IfcVoidingFeature", "IfcVirtualElement"}
_NOT_MATTER |= {"IfcSpace", "IfcSpatialZone", "IfcExternalSpatialElement"}
"""Holes and rooms have shapes, which would fill the windows and hide the floors."""
_GROUPS = rb"IFC(?:PROJECT|SITE|BUILDING(?:STOREY)?|SPACE|ROOF|STAIR|RAMP|CURTAINWALL|ELEMENTASSEMBLY|BRIDGE|ROAD)\s*\("


def read(source: Source) -> Scene:
    text = exchange_text(source)
    elements = guarded(_tessellated, source)
    unit = metres_per_unit(text)
    material = cache(lambda *color: Material(np.clip(color, 0, 1)))
    nodes = {}
    for number, element in elements.items():
        source.budget.spend(len(element["vertices"]) + len(element["faces"]), "its elements' meshes")
        name = printable(element["name"] or element["ifc_type"])
        vertices = np.frombuffer(element["vertices"], "<f8").reshape(-1, 3) / (unit or 1)
        faces = np.frombuffer(element["faces"], "<i4").reshape(-1, 3)
        mesh = Mesh(vertices, faces, material=material(*element["color"]), name=name, copy=False, quiet=True)
        nodes[number] = Node(name, mesh)
    scene = Scene(root=_tree(source.name, text, nodes))
    scene.metres_per_unit = unit
    return scene


def _tessellated(source: Source) -> dict[int, Any]:
    import ifclite_geom

    elements = sorted(ifclite_geom.geometry_data_buffers(exchange_text(source))["elements"].items())
    return {number: part for number, part in elements if part["ifc_type"] not in _NOT_MATTER} or dict(elements)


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
