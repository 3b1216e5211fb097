"""A shader in a few lines of numpy: any values at the vertices become values at the pixels. Writes shader.png."""

import numpy as np

import raster
from raster.output.stills import save_image
from raster.scene.primitives import torus

mesh = torus(thickness=0.35)
scene = raster.Scene()
scene.add(mesh)
frame = raster.render(scene, size=(640, 480), outputs=("ids", "triangles"))
covered = frame.ids >= 0

normal = frame.interpolate(mesh, mesh.normals)[covered]
normal /= np.linalg.norm(normal, axis=1, keepdims=True)
x, _, z = frame.interpolate(mesh, mesh.vertices)[covered].T

# Cartoon shading: light in four steps, on stripes round the ring.
light = np.ceil(np.clip(normal @ (0.3, 0.8, 0.52), 0.01, 1) * 4) / 4
paint = np.where((np.sin(8 * np.arctan2(x, z)) > 0)[:, None], (255, 110, 70), (255, 240, 215))
picture = np.full((480, 640, 3), 32, np.uint8)
picture[covered] = paint * light[:, None]
save_image("shader.png", picture)
print("wrote shader.png")
