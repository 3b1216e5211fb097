"""Several cameras for one subject: from names, angles or a count, or from a file of poses."""

import numbers
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from raster.camera.camera import Camera
from raster.options import DEFAULT_VIEW, VIEWS, Size, ViewName, parse_view

MOST_VIEWS = 100_000
USUAL_VIEWS = ("front", "right", "top", DEFAULT_VIEW)


def cameras_for(
    views: int | Iterable[Any] | Mapping[str, Any], framed: Callable[[ViewName], Camera]
) -> tuple[list[Camera], list[str]]:
    """And a caption for each. Those that are `framed` show the subject at one scale."""
    if isinstance(views, numbers.Integral):
        views = ring(int(views))
    given: Any = views.split(",") if isinstance(views, str) else [views] if isinstance(views, Camera) else views
    listed = [
        each if isinstance(each, Camera) else parse_view(each)
        for each in (given.values() if isinstance(given, Mapping) else given)
    ]
    if not listed:
        raise ValueError("there must be at least one view")
    fitted = {each: framed(each) for each in listed if not isinstance(each, Camera)}
    height = max((camera.height for camera in fitted.values()), default=0)
    cameras = [each if isinstance(each, Camera) else _showing(fitted[each], height) for each in listed]
    return cameras, list(map(str, given) if isinstance(given, Mapping) else map(_caption, listed))


def ring(count: int, azimuth: float | None = None, elevation: float | None = None) -> list[ViewName]:
    """Evenly all round, by default from the front and a little above."""
    if not 1 <= count <= MOST_VIEWS:
        raise ValueError(f"the number of views runs from 1 to {MOST_VIEWS:,}, not {count}")
    above = VIEWS[DEFAULT_VIEW][1] if elevation is None else elevation
    return [((azimuth or 0) + 360 * step / count, above) for step in range(count)]


def _showing(camera: Camera, height: float) -> Camera:
    if camera.is_orthographic:
        return replace(camera, extent=height)
    return camera.moved(camera.target + (camera.eye - camera.target) * (height / camera.height), camera.target)


def _caption(view: Camera | ViewName) -> str:
    return "" if isinstance(view, Camera) else view if isinstance(view, str) else f"{view[0]:.4g}°, {view[1]:.4g}°"


def read_poses(path: str | os.PathLike[str], size: Size) -> list[Camera]:
    """From an .npz with OpenCV's `K` and `world_to_camera`, as a frame saves them. One `K` may serve for all."""
    with open(path, "rb") as file:
        try:
            with np.load(file) as arrays:
                intrinsics, poses = (np.array(arrays[name], float, ndmin=3) for name in ("K", "world_to_camera"))
                is_orthographic = "orthographic" in arrays and arrays["orthographic"].any()
        except MemoryError:
            raise
        except Exception:  # numpy, zipfile and zlib raise many kinds.
            raise ValueError(f"{path}: expected an .npz file with the arrays K and world_to_camera") from None
    try:
        if is_orthographic:
            raise ValueError("its cameras are orthographic, and only perspective ones can be read")
        if len(intrinsics) not in (1, len(poses)) or not 1 <= len(poses) <= MOST_VIEWS:
            raise ValueError(f"it has {len(intrinsics):,} K for {len(poses):,} poses; the most is {MOST_VIEWS:,}")
        return [Camera.opencv(intrinsics[at % len(intrinsics)], pose, size) for at, pose in enumerate(poses)]
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
