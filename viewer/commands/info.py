"""--info: what a model holds, for people or for scripts."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

import raster
from raster.camera.camera import Camera
from raster.formats.common.source import printable
from raster.scene.flat import Flat
from raster.scene.material import MAPS, Material
from raster.scene.scene import Scene

VERSION = 1
"""Of the JSON's layout."""

_SHOWN_LINES = 200
"""Of each list for people. The JSON has everything."""


def print_info(files: Sequence[Path], assets: Path | None, as_json: bool) -> None:
    print_scene(raster.load(list(files), assets=assets), files, as_json)


def print_scene(scene: Scene, files: Sequence[object], as_json: bool) -> None:
    facts = {"version": VERSION, "files": list(map(str, files)), **_facts(scene, None if as_json else _SHOWN_LINES)}
    print(json.dumps(facts) if as_json else "\n".join(map(printable, _lines(facts, len(scene.flat().tree.edge)))))


def _facts(scene: Scene, most_nodes: int | None) -> dict[str, Any]:
    summary, flat = scene.summary(), scene.flat()
    uses: Counter[Material] = Counter()
    for mesh, count in enumerate(np.bincount(flat.tree.mesh[flat.shown()]).tolist()):
        uses[flat.tree.meshes[mesh].material] += count
    return asdict(summary) | {
        "meshes": len(flat.tree.meshes),
        "bounds": summary.bounds.tolist(),
        "dimensions": (summary.bounds[1] - summary.bounds[0]).tolist(),
        "up": scene.up.tolist(),
        "materials": [_material(material, count) for material, count in uses.items() if count],
        "cameras": [_camera(camera) for camera in scene.cameras],
        "nodes": list(_nodes(flat, most_nodes)),
    }


def _material(material: Material, objects: int) -> dict[str, Any]:
    maps = {name: list(image.picture.size) for name in MAPS if (image := getattr(material, name))}
    return {"name": material.name, "color": list(material.color), "maps": maps, "objects": objects}


def _camera(camera: Camera) -> dict[str, Any]:
    lens = {"height": camera.height} if camera.is_orthographic else {"fov": camera.fov}
    return {"eye": camera.eye.tolist(), "target": camera.target.tolist(), "up": camera.up.tolist(), **lens}


def _nodes(flat: Flat, most: int | None) -> Iterator[dict[str, Any]]:
    """Depth first, as a flat list: a tree may be deeper than JSON parsers will nest."""
    tree = flat.tree
    columns = (column[:most].tolist() for column in (tree.edge, tree.parent, tree.depth, flat.visible))
    for edge, parent, depth, visible in zip(*columns, strict=True):
        node = tree.edges[edge].node
        drawn = {node.mesh.kind: len(node.mesh.faces), "material": node.mesh.material.name} if node.mesh else {}
        yield {"name": node.name, "parent": parent if depth else None, "depth": depth, "visible": visible, **drawn}


def _lines(facts: dict[str, Any], node_count: int) -> Iterator[str]:
    yield ", ".join(facts["files"])
    for name in ("triangles", "lines", "points", "objects", "meshes"):
        if facts[name] or name == "triangles":
            yield f"  {name:<11} {facts[name]:,}"
    yield f"  dimensions  {' x '.join(f'{side:.6g}' for side in facts['dimensions'])}"
    yield f"  bounds      {_point(facts['bounds'][0])} to {_point(facts['bounds'][1])}"
    yield f"  area        {facts['area']:.6g}"
    yield f"  up          {_point(facts['up'])}"
    yield from _section("materials", list(map(_material_line, facts["materials"])), len(facts["materials"]))
    yield from _section("cameras", [_camera_line(*each) for each in enumerate(facts["cameras"])], len(facts["cameras"]))
    yield from _section("nodes", list(map(_node_line, facts["nodes"])), node_count)


def _section(title: str, lines: list[str], count: int) -> Iterator[str]:
    if count:
        yield f"{title} ({count:,})"
    yield from (f"  {line}" for line in lines[:_SHOWN_LINES])
    if count > _SHOWN_LINES:
        yield f"  and {count - _SHOWN_LINES:,} more, which --json lists"


def _point(point: Sequence[float]) -> str:
    return f"({', '.join(f'{part + 0.0:.7g}' for part in point)})"


def _material_line(material: dict[str, Any]) -> str:
    color = bytes(round(255 * part) for part in material["color"][: 3 if material["color"][3] == 1 else 4]).hex()
    maps = [f"{name.replace('_', ' ')} {width}x{height}" for name, (width, height) in material["maps"].items()]
    return "  ".join([material["name"] or "(unnamed)", f"#{color}", *maps])


def _camera_line(number: int, camera: dict[str, Any]) -> str:
    lens = f"fov {camera['fov']:.4g}" if "fov" in camera else f"orthographic, height {camera['height']:.6g}"
    return f"{number}  at {_point(camera['eye'])}, {lens}"


def _node_line(node: dict[str, Any]) -> str:
    notes = [f"{node[kind]:,} {kind}" for kind in ("triangles", "lines", "points") if kind in node]
    notes += [] if node["visible"] else ["hidden"]
    return f"{'  ' * node['depth']}{node['name']}" + (f"  ({', '.join(notes)})" if notes else "")
