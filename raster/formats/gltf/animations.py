"""glTF's animations as clips. A damaged channel is left out with a warning, and the rest plays."""

import re
from dataclasses import dataclass, field

import numpy as np

from raster.arrays import Array
from raster.formats.common.damage import leaving_out
from raster.formats.gltf.document import Document, Json, extension
from raster.formats.source import printable, quoted
from raster.scene.clips import Channel, Clip
from raster.scene.graph import Node

AT_REST = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}

_INTERPOLATIONS = {"STEP": "step", "LINEAR": "linear", "CUBICSPLINE": "cubic"}
_NODE_POINTER = re.compile(r"/nodes/(\d{1,9})/(?:extensions/KHR_node_visibility/(?=visible))?(\w+)")
_LENS_POINTER = re.compile(r"/cameras/(\d{1,9})/(?:perspective/(yfov)|orthographic/ymag)")


@dataclass
class Targets:
    """What the file's nodes became, by their numbers."""

    nodes: dict[int, Node] = field(default_factory=dict)
    morphed: dict[int, list[Node]] = field(default_factory=dict)
    """Those that hold its primitives, if they have morph targets."""
    cameras: dict[int, list[Node]] = field(default_factory=dict)
    """Those that carry each of its cameras."""
    degenerate: dict[Node, Json] = field(default_factory=dict)
    """Those with a scale of zero or less, which cannot be read back from their matrices."""


def read_clips(document: Document, targets: Targets) -> list[Clip]:
    clips = []
    for number in range(len(document.json.get("animations", ()))):
        channels: dict[tuple[Node, str], Channel] = {}
        with leaving_out(document.source, f"animations[{number}]"):
            animation = document.item("animations", number)
            for place, given in enumerate(animation["channels"]):
                with leaving_out(document.source, f"animations[{number}].channels[{place}]"):
                    channels |= {(one.node, one.part): one for one in _channels(document, animation, given, targets)}
            name = printable(str(animation.get("name") or f"animation_{number}"))
            clips.append(Clip(name, [*channels.values(), *_held_still(targets, channels)]))
    return clips


def _channels(document: Document, animation: Json, given: Json, targets: Targets) -> list[Channel]:
    nodes, part = _aim(document, given["target"], targets)
    if not nodes:
        return []
    if not 0 <= given["sampler"] < len(animation["samplers"]):
        raise ValueError(f"it names sampler {quoted(given['sampler'])}, but there are {len(animation['samplers'])}")
    sampler = animation["samplers"][given["sampler"]]
    interpolation = _INTERPOLATIONS[sampler.get("interpolation", "LINEAR")]
    times, values = document.floats(sampler["input"])[:, 0], document.floats(sampler["output"])
    document.source.budget.spend(8 * (times.size + values.size) * len(nodes), "this channel")
    if part in ("yfov", "ymag"):
        part, values = "extent", _extents(values.reshape(len(times), -1), part)
    return [Channel(node, part, times, values, interpolation) for node in nodes]


def _aim(document: Document, target: Json, targets: Targets) -> tuple[list[Node], str]:
    """The nodes that a channel moves, which are none if they are in another scene, and which part of them."""
    index, part = target.get("node"), target["path"]
    if pointer := (extension(target, "KHR_animation_pointer") or {}).get("pointer"):
        if match := _LENS_POINTER.fullmatch(pointer):
            return targets.cameras.get(int(match[1]), []), match[2] or "ymag"
        if match := _NODE_POINTER.fullmatch(pointer):
            index, part = int(match[1]), match[2]
        else:
            what = quoted(pointer.rpartition("/")[2])
            document.source.warn(f"the animation of {what} is left out: only nodes and cameras can be animated")
    if index is None:
        return [], part
    document.item("nodes", index)
    if part not in (*AT_REST, "weights", "visible"):
        raise KeyError(part)
    if part == "weights":
        return targets.morphed.get(index, []), part
    return [targets.nodes[index]] if index in targets.nodes else [], part


def _extents(keys: Array, part: str) -> Array:
    """(keys, 1), or (keys, 3) with each one's slopes at its sides → the same of a camera's `extent`."""
    if part == "ymag":
        return 2 * keys
    middle = keys.shape[1] // 2
    halves = np.tan(keys[:, middle] / 2)
    extents: Array = keys * (1 + halves * halves)[:, None]
    extents[:, middle] = 2 * halves
    return extents


def _held_still(targets: Targets, moving: dict[tuple[Node, str], Channel]) -> list[Channel]:
    """One key for each part that the clip leaves alone, of a flattened or mirrored node that it moves."""
    held = []
    for node, given in targets.degenerate.items():
        if any((node, part) in moving for part in AT_REST):
            parts = (part for part in AT_REST if (node, part) not in moving)
            held += [Channel(node, part, [0], [given.get(part, AT_REST[part])]) for part in parts]
    return held
