"""Meshes of any size, made by formula."""

import numpy as np

import raster


def tube(centres, radius, sides, **mesh_options):
    """A closed tube, with normals and uv, round a loop of (rings, 3) points that winds about the z axis."""
    rings = len(centres)
    along = np.roll(centres, -1, axis=0) - np.roll(centres, 1, axis=0)
    along /= np.linalg.norm(along, axis=1, keepdims=True)
    outward = np.cross(along, [0.0, 0.0, 1.0])
    outward /= np.linalg.norm(outward, axis=1, keepdims=True)
    # The seams have two sets of vertices, so that the texture can wrap.
    ring, side = np.meshgrid(np.arange(rings + 1), np.arange(sides + 1), indexing="ij")
    angle = (2 * np.pi * (side % sides) / sides)[..., None]
    normals = np.cos(angle) * outward[ring % rings] + np.sin(angle) * np.cross(outward, along)[ring % rings]
    vertices = centres[ring % rings] + radius * normals
    a = (ring * (sides + 1) + side)[:-1, :-1]
    b = a + sides + 1
    faces = np.stack([a, b, b + 1, a, b + 1, a + 1], axis=-1).reshape(-1, 3)
    uv = np.stack([8 * ring / rings, side / sides], axis=-1).reshape(-1, 2)
    options = {"normals": normals.reshape(-1, 3), "uv": uv, **mesh_options}
    return raster.Mesh(vertices.reshape(-1, 3).astype(np.float32), faces, **options)


def torus_knot(triangles, **mesh_options):
    """A trefoil about 7 units across, with about this many triangles."""
    sides = max(3, round((triangles / 16) ** 0.5))
    t = np.linspace(0, 2 * np.pi, max(6, round(triangles / 2 / sides)), endpoint=False)
    reach = 2 + np.cos(3 * t)
    return tube(
        np.column_stack([reach * np.cos(2 * t), reach * np.sin(2 * t), np.sin(3 * t)]), 0.55, sides, **mesh_options
    )


def torus(rings, sides, **mesh_options):
    """One unit across, with 2 × rings × sides triangles."""
    t = np.linspace(0, 2 * np.pi, rings, endpoint=False)
    return tube(0.35 * np.column_stack([np.cos(t), np.sin(t), 0 * t]), 0.15, sides, **mesh_options)
