"""Where pixels lie on their faces, in float64, for those who ask about a finished frame."""

from dataclasses import dataclass

import numpy as np

from raster.arrays import Array
from raster.camera.transforms import transform_points
from raster.pipeline.setup import Setup
from raster.scene.graph import names


@dataclass(frozen=True)
class PixelReport:
    pixel: tuple[int, int]
    id: int
    path: tuple[str, ...]
    triangle: int
    """−1 on a section's cap, which has no corners."""
    screen: Array
    """(corners, 2) in image coordinates."""
    barycentrics: Array
    """(corners,), perspective-correct."""
    depth: float
    normal: Array
    """In camera space."""
    position: Array
    """In the world."""

    def __str__(self) -> str:
        def listed(values: Array) -> str:
            return f"({', '.join(f'{value + 0:.6g}' for value in values)})"

        rows = {
            "pixel": listed(np.array(self.pixel)),
            "instance": f"{' / '.join(self.path)} (id {self.id})",
            "triangle": self.triangle,
            "screen": " ".join(listed(corner.round(2)) for corner in self.screen),
            "barycentrics": listed(self.barycentrics.round(4)),
            "depth": f"{self.depth:.6g}",
            "normal": listed(self.normal.round(3)),
            "position": listed(self.position),
        }
        return "\n".join(f"{name:<13}{value}" for name, value in rows.items())


def barycentrics(setup: Setup, ids: Array, corners: Array, pixels: Array, perspective: bool) -> Array:
    """(p,) instances, (p, c, 3) corners of their meshes and (p, 2) pixels → (p, c) weights that add up to one."""
    flat, camera = setup.flat, setup.camera
    used, which = np.unique(ids, return_inverse=True)
    to_clip = (
        camera.projection(setup.options.size)[[0, 1, 3]] @ camera.view_matrix @ flat.world[flat.tree.instances[used]]
    )
    matrices = to_clip[which] if len(used) > 1 else to_clip
    x, y, w = (matrices[:, :, :3] @ corners.transpose(0, 2, 1) + matrices[:, :, 3:]).transpose(1, 0, 2)
    x, y = x - (pixels[:, :1] + 0.5) * w, y - (pixels[:, 1:] + 0.5) * w
    if corners.shape[1] == 3:
        weights = np.cross(x, y)
    elif corners.shape[1] == 2:
        along = x * np.diff(x) + y * np.diff(y)
        weights = np.maximum(along[:, ::-1] * [1, -1], 0)
    else:
        weights = np.ones_like(w)
    weights = weights if perspective else weights * w
    total = weights.sum(axis=1, keepdims=True)
    normalized: Array = np.divide(weights, total, out=np.full_like(weights, 1 / corners.shape[1]), where=total != 0)
    return normalized


def report_pixel(setup: Setup, x: int, y: int, instance: int, face: int, depth: float, normal: Array) -> PixelReport:
    tree, camera, size = setup.flat.tree, setup.camera, setup.options.size
    mesh, row = setup.flat.meshes[setup.flat.mesh[instance]], tree.instances[instance]
    corners = mesh.vertices[mesh.faces[face]]
    screen = camera.project(transform_points(setup.flat.world[row], corners), size)
    normalized = barycentrics(setup, np.array([instance]), corners[None], np.array([[x, y]]), perspective=True)[0]
    position = camera.unproject((x + 0.5, y + 0.5), depth, size)
    if face < 0:
        screen, normalized = screen[:0], normalized[:0]
    return PixelReport((x, y), instance, names(tree.path(row)), face, screen, normalized, depth, normal, position)
