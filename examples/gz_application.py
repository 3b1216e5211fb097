"""The Gz course's application, call for call, with the camera that its handout sets.

    python examples/gz_application.py [pot4.asc]

Writes gz.ppm. With no file it draws a ring.
"""

import sys

import numpy as np

from raster.course.gz import MODEL_MATRICES, GzRender
from raster.course.gz_camera import GzCamera
from raster.course.gz_shading import flat_color, normalized
from raster.formats.course.asc import parse_triangles
from raster.formats.source import Source
from raster.scene.primitives import torus

if len(sys.argv) > 1:
    triangles = parse_triangles(Source(sys.argv[1]))
else:
    ring = torus(sides=24)
    triangles = np.hstack([4 * ring.vertices + (0, 1, 0), normalized(ring.normals)])[ring.faces]

render = GzRender(256, 256)
render.put_camera(GzCamera(position=(13.2, -8.7, -14.8), lookat=(0.8, 0.7, 4.5), worldup=(-0.2, 1, 0), fov=53.7))
render.begin_render()
for matrix in MODEL_MATRICES:
    render.push_matrix(matrix)
for triangle in triangles:
    positions, normals = triangle[:, :3], triangle[:, 3:6]
    render.put_attribute(color=flat_color(normals[0]))
    render.put_triangle(positions, normals)
render.flush("gz.ppm")
print("wrote gz.ppm")
