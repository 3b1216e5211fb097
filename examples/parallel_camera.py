"""The cube and the pyramid in plan view, a square and a triangle, and then turned in twelve steps of 30°.

Writes parallel-00.png to parallel-12.png; the last is the first again.
"""

import numpy as np

from raster.camera.view3d import rotate_y
from raster.course.parallel import Drawable, GObject, ParallelCamera
from viewer.paths import MODELS

shapes = [GObject.load(MODELS / "cube.dat"), GObject.load(MODELS / "pyramid.dat")]
drawable = Drawable(501, 401)
camera = ParallelCamera(drawable)
camera.set_window(-2.5, 2.5, -1, 3)
camera.click()


def nearness(shape: GObject) -> float:
    return float(np.mean([face.vertices[:, 2].mean() for face in shape.faces]))


for step in range(13):
    drawable.clear()
    # Back-face elimination settles one convex object. Between objects, the nearer has to be painted later.
    for shape in sorted(shapes, key=nearness):
        camera.display_object(shape)
        shape.transform(rotate_y(30))
    drawable.save(f"parallel-{step:02}.png")
print("wrote parallel-00.png to parallel-12.png")
