"""Cameras. One looks along its model's x axis, with y up."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from raster.camera.camera import Camera
from raster.formats.common.lenses import lens
from raster.formats.fbx.document import Object, Properties
from raster.formats.source import quoted
from raster.scene.graph import Node
from raster.scene.scene import Scene

_BOTH_ANGLES, _HORIZONTAL, _VERTICAL, _FOCAL_LENGTH = range(4)
"""ApertureMode: what gives the field of view."""
_FIT_HORIZONTAL, _FIT_FILL, _FIT_OVERSCAN = 2, 3, 4
_MILLIMETRES_PER_INCH = 25.4
_ORTHOGRAPHIC_SIZE = 30
"""Units across, at a zoom of 1. Blender's is 1."""


def camera_of(owner: Object, name: str) -> Camera | None:
    """In its model's space. The views of the program that wrote the file, named Producer, are not the scene's."""
    given = owner.properties
    if name.startswith("Producer "):
        return None
    try:
        camera = _lens(given, 1 if owner.document.blender_version else _ORTHOGRAPHIC_SIZE)
    except (ValueError, ArithmeticError):
        owner.document.source.warn(f"the camera {quoted(name)} is left out: it has no usable lens")
        return None
    return replace(camera, target=(1, 0, 0))  # type: ignore[arg-type]


def aim_cameras(scene: Scene, nodes: Mapping[Object, Node]) -> None:
    """A camera that has a target faces it, upright, as the two stand at rest."""
    links = ((node, link) for model, node in nodes.items() if node.camera for link in model.drivers("Model"))
    targets = {node: nodes[target] for node, (name, target) in links if name == "LookAtProperty"}
    world = {each.node: each.world_transform for each in scene.walk()} if targets else {}
    for node, target in targets.items():
        with suppress(ValueError):
            inward = np.linalg.inv(world[node])
            aim = {"target": (inward @ world[target])[:3, 3], "up": inward[:3, :3] @ scene.up}
            node.camera = node.camera and replace(node.camera, **aim)


def _lens(given: Properties, orthographic_size: float) -> Camera:
    width, height = given.number("FilmWidth", 0.816), given.number("FilmHeight", 0.612)
    across, down = (given.number(f"Aspect{side}", given.number(f"Aspect{side[0]}")) for side in ("Width", "Height"))
    aspect, fit = across / down if across > 0 < down else width / height, given.number("GateFit")
    fits_width = fit in (_FIT_HORIZONTAL, _FIT_FILL if aspect > width / height else _FIT_OVERSCAN)
    if given.number("CameraProjectionType") == 1:
        return lens(height=orthographic_size * given.number("OrthoZoom", 1) / (aspect if fits_width else 1))
    mode = given.number("ApertureMode", _VERTICAL)
    if mode == _FOCAL_LENGTH:
        extent = (width / aspect if fits_width else height) * _MILLIMETRES_PER_INCH / given.number("FocalLength")
    else:
        angle = given.number("FieldOfViewY" if mode == _BOTH_ANGLES else "FieldOfView", 40)
        extent = 2 * math.tan(math.radians(angle) / 2) / (aspect if mode == _HORIZONTAL else 1)
    return lens(fov=2 * math.degrees(math.atan(extent / 2)))
