"""Drawing what is already in a course's screen space, where y runs down and pixels are sampled at whole numbers."""

import numpy as np

from raster.arrays import Array, ranges
from raster.camera.camera import Camera
from raster.options import Size
from raster.pipeline.frame import Frame
from raster.pipeline.renderer import Renderer
from raster.scene.mesh import Mesh
from raster.scene.scene import Scene


def screen_vertices(screen: Array) -> Array:
    """(n, 3) of screen x, y and z, the smaller z nearer → (n, 3) vertices for the mesh that `scan` takes."""
    x, y, z = screen.T
    # Depth is float32, so it is spent on the range that is in use.
    nearest, span = (z.min(), np.ptp(z) or 1) if len(z) else (0, 1)
    return np.column_stack([x, -y, (nearest - z) / span])


def scan(mesh: Mesh, size: Size) -> Frame:
    """Finds the nearest face at each pixel."""
    scene = Scene()
    scene.add(mesh)
    # Half a pixel off centre, which puts the pipeline's samples on whole numbers.
    x, y = (size[0] - 1) / 2, -(size[1] - 1) / 2
    camera = Camera.orthographic((x, y, 1), (x, y, 0), height=size[1], near=0.5, far=2.5)
    return Renderer(size, samples=1, cull="none", outputs=("ids", "triangles")).render(scene, camera)


def line_pixels(starts: Array, ends: Array, size: Size) -> tuple[Array, Array]:
    """(n, 2) ends of lines → for each of their pixels in the image, (k,) its line, and (2, k) its column and row.

    The classroom's line is one pixel for each step along its longer axis. The pipeline's is wider, to anti-alias well.
    """
    lines, steps = np.arange(len(starts)), ends - starts
    longer = np.abs(steps).argmax(axis=1)
    start, step, limit = starts[lines, longer], steps[lines, longer], np.take(size, longer)
    first = np.ceil(np.minimum(start, start + step).clip(0, limit)).astype(int)
    counts = np.floor(np.maximum(start, start + step).clip(-1, limit - 1)).astype(int) + 1 - first
    line = np.repeat(lines, counts)
    along = (ranges(first, counts) - start[line])[:, None]
    pixels = np.floor(starts[line] + along * steps[line] / np.where(step, step, 1)[line, None] + 0.5)
    inside = ((pixels >= 0) & (pixels < size)).all(axis=1)
    return line[inside], pixels[inside].astype(int).T
