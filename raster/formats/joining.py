"""Several files as one scene."""

from raster.camera.transforms import IDENTITY, scale
from raster.scene.clips import joined_clips
from raster.scene.graph import Node
from raster.scene.scene import Scene


def joined(parts: list[Scene]) -> Scene:
    """Where the files disagree on the up axis, the unit, the lights or the look, the first has its way."""
    if not parts:
        raise ValueError("there are no files to load")
    if len(parts) == 1:
        return parts[0]
    lights = next((part.lights for part in parts if part.lights is not None), None)
    units = [part.metres_per_unit for part in parts if part.metres_per_unit]
    scene = Scene(lights, up=parts[0].up)
    scene.metres_per_unit = units[0] if len(units) == len(parts) else None
    for part in parts:
        holder = scene.root
        if part.metres_per_unit and part.metres_per_unit != units[0]:
            # In a node of its own, the scale is no edit that a reset would take away, and it is saved.
            holder = holder.add(Node(part.root.name, None, scale(part.metres_per_unit / units[0])))
        holder.add(part.root)
        edge = holder.edges[-1]
        edge.visible = part.root_edge.visible
        if part.root_edge.transform is not IDENTITY:
            edge.transform = part.root_edge.transform
        scene.viewpoints += part.viewpoints
        scene.clips = joined_clips(scene.clips, part.clips, part.root)
        scene.variants = list(dict.fromkeys([*scene.variants, *part.variants]))
        scene.sources |= part.sources
        scene.look = part.look | scene.look
    return scene
