"""The unit cube through a View3D: the view matrix step by step, its corners' pixels, and two pictures.

Writes view3d-one-point.png and view3d-three-point.png.
"""

import itertools

import numpy as np

import raster
from raster.camera.transforms import translate
from raster.camera.view3d import View3D
from raster.scene.primitives import cube

scene = raster.Scene()
scene.add(cube(), translate(0.5, 0.5, 0.5))

head_on = View3D(vrp=(0.5, 0.5, -2), vpn=(0, 0, 1), vup=(0, 1, 0), d=2, du=1, dv=1, front=0, back=10)
for step in head_on.steps((100, 100)):
    print(f"{step.name}:\n{step.so_far.round(4) + 0}")
corners = list(itertools.product((0, 1), repeat=3))
for corner, (x, y) in zip(corners, head_on.project(corners, (100, 100)), strict=True):
    print(f"{corner} lands on ({x:.0f}, {y:.0f})")

# The twelve edges as lines, so that the far corners show too.
edges = [(a, b) for a, b in itertools.combinations(range(8), 2) if (a ^ b).bit_count() == 1]
wires = raster.Scene()
wires.add(raster.Mesh(corners, edges))
raster.render(wires, head_on.camera, size=(100, 100)).save("view3d-one-point.png")

# No edge is parallel to the view plane, so all three directions have a vanishing point.
vrp = np.array([1.5, 1.4, -0.7])
oblique = View3D(vrp, vpn=0.5 - vrp, vup=(0, 1, 0), d=1, du=0.75, dv=0.75, front=0, back=10)
raster.render(scene, oblique.camera, size=(400, 400), edges=True).save("view3d-three-point.png")
print("wrote view3d-one-point.png and view3d-three-point.png")
