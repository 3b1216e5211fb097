"""The cameras of model files, before their nodes place them."""

from contextlib import suppress
from dataclasses import replace

from raster.camera.camera import Camera


def lens(
    fov: float | None = None, height: float | None = None, near: float | None = None, far: float | None = None
) -> Camera:
    """At the origin and looking down −z, as in glTF and COLLADA. A clip plane that cannot be is left to the scene."""
    if height is not None:
        camera = Camera.orthographic((0, 0, 0), (0, 0, -1), height=height)
    else:
        camera = Camera.perspective((0, 0, 0), (0, 0, -1), fov=45.0 if fov is None else fov)
    with suppress(ValueError, TypeError):
        camera = replace(camera, near=near)
    with suppress(ValueError, TypeError):
        camera = replace(camera, far=far)
    return camera
