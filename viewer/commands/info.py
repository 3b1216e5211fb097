"""--info: what a model holds, for people or for scripts."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

import raster
from raster.camera.camera import Camera
from raster.formats.source import printable
from raster.scene.flat import Flat
from raster.scene.material import MAPS
from raster.scene.scene import Scene
from raster.scene.solidity import solidity

VERSION = 1
"""Of the JSON's layout."""

_SHOWN_LINES = 200
"""Of each list for people. The JSON has everything."""
_FAULTS = {"open_edges": "open edge", "non_manifold_edges": "non-manifold edge", "reversed_faces": "reversed face"}


def print_scene(scene: Scene, files: Sequence[object], as_json: bool, isolate: str = "") -> None:
    most_nodes = None if as_json else _SHOWN_LINES
    facts = {"version": VERSION, "files": list(map(str, files)), **_facts(scene, isolate, most_nodes)}
    print(json.dumps(facts) if as_json else "\n".join(map(printable, _lines(facts, len(scene.flat().tree.edge)))))


def _facts(scene: Scene, isolate: str, most_nodes: int | None) -> dict[str, Any]:
    shown = raster.Renderer(isolate=isolate, explode=0, section="").shown(scene) if isolate else scene
    summary, flat = shown.summary(), shown.flat()
    solid = solidity(flat)
    return asdict(summary) | {
        "meshes": len(flat.tree.meshes),
        "bounds": summary.bounds.tolist(),
        "dimensions": (summary.bounds[1] - summary.bounds[0]).tolist(),
        "up": scene.up.tolist(),
        "metres_per_unit": scene.metres_per_unit,
        **{name: getattr(solid, name) for name in ("watertight", "volume", "shells", *_FAULTS)},
        "materials": _materials(flat),
        "variants": scene.variants,
        "clips": [{"name": clip.name, "start": clip.start, "end": clip.end} for clip in scene.clips],
        "cameras": [_camera(camera) for camera in scene.cameras],
        "nodes": list(_nodes(flat, most_nodes)),
    }


def _materials(flat: Flat) -> list[dict[str, Any]]:
    """Those that would be listed alike are listed once."""
    uses: Counter[tuple[Any, ...]] = Counter()
    for mesh, count in zip(flat.tree.meshes, np.bincount(flat.tree.mesh[flat.shown()]).tolist(), strict=False):
        maps = tuple((name, texture.picture.size) for name in MAPS if (texture := getattr(mesh.material, name)))
        uses[mesh.material.name, mesh.material.color, maps] += count
    return [
        {"name": name, "color": color, "maps": dict(maps), "objects": count}
        for (name, color, maps), count in uses.items()
        if count
    ]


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
    yield from _solidity_lines(facts) if facts["triangles"] else ()
    yield f"  up          {_point(facts['up'])}"
    if facts["metres_per_unit"]:
        yield f"  unit        {facts['metres_per_unit']:.6g} m"
    yield from _section("materials", list(map(_material_line, facts["materials"])), len(facts["materials"]))
    yield from _section("variants", facts["variants"], len(facts["variants"]))
    yield from _section("clips", [_clip_line(*each) for each in enumerate(facts["clips"])], len(facts["clips"]))
    yield from _section("cameras", [_camera_line(*each) for each in enumerate(facts["cameras"])], len(facts["cameras"]))
    yield from _section("nodes", list(map(_node_line, facts["nodes"])), node_count)


def _solidity_lines(facts: dict[str, Any]) -> Iterator[str]:
    if facts["watertight"]:
        yield f"  volume      {facts['volume']:.6g}"
    faults = [f"{facts[name]:,} {words}{'s' * (facts[name] > 1)}" for name, words in _FAULTS.items() if facts[name]]
    yield f"  watertight  {'yes' if facts['watertight'] else 'no'}" + (f", with {', '.join(faults)}" if faults else "")
    yield f"  shells      {facts['shells']:,}"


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


def _clip_line(number: int, clip: dict[str, Any]) -> str:
    return f"{number}  {clip['name'] or '(unnamed)'}  {clip['start']:.4g} to {clip['end']:.4g} s"


def _camera_line(number: int, camera: dict[str, Any]) -> str:
    lens = f"fov {camera['fov']:.4g}" if "fov" in camera else f"orthographic, height {camera['height']:.6g}"
    return f"{number}  at {_point(camera['eye'])}, {lens}"


def _node_line(node: dict[str, Any]) -> str:
    notes = [f"{node[kind]:,} {kind}" for kind in ("triangles", "lines", "points", "splats") if kind in node]
    notes += [] if node["visible"] else ["hidden"]
    return f"{'  ' * node['depth']}{node['name']}" + (f"  ({', '.join(notes)})" if notes else "")
