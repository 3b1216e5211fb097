"""Fits a model to an 800×800 orthographic view down the z axis, and draws its colours and its Z-buffer.

    python examples/z_buffer.py [biplane.dat]

Writes z-buffer-color.png and z-buffer-depth.png. With no file it draws rocket.dat, which is in format c.
"""

import sys
from pathlib import Path

import numpy as np

import raster
from raster.output.stills import save_image

scene = raster.load(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).with_name("rocket.dat"))
low, high = scene.bounds()
centre, extent = (low + high) / 2, high - low

# One scale for x and y keeps the model's shape.
camera = raster.Camera.orthographic(centre + np.array([0, 0, extent.max()]), centre, height=1.05 * extent[:2].max())
frame = raster.render(scene, camera, size=(800, 800), shading="unlit", samples=1, background="black")
frame.save("z-buffer-color.png")

# The nearest depth is white and the farthest dark grey, so that any error in interpolation shows as a step.
covered = np.isfinite(frame.depth)
depth = frame.depth[covered]
grey = np.zeros((800, 800, 3), np.uint8)
grey[covered] = np.interp(depth, (depth.min(), depth.max()), (255, 40))[:, None]
save_image("z-buffer-depth.png", grey)
print("wrote z-buffer-color.png and z-buffer-depth.png")
