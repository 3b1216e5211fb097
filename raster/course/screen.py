"""Drawing what is already in a course's screen space, where y runs down and pixels are sampled at whole numbers."""

import numpy as np

from raster.arrays import Array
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
    return Renderer(size, samples=1, cull="none", point_size=1, outputs=("ids", "triangles")).render(scene, camera)
