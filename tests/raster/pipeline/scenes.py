"""Small scenes, and a ray caster that shares no code with the pipeline."""

import numpy as np

import raster

FRONT = raster.Camera.orthographic((0, 0, 5), (0, 0, 0), height=2)


def scene_of(*meshes, lights=None):
    scene = raster.Scene(lights)
    for mesh in meshes:
        scene.add(mesh)
    return scene


def square(z=0.0, half=1.0, centre=(0, 0), mesh_options=None, **material):
    """Facing +z, with uv from 0 to 1."""
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    vertices = np.column_stack([corners * half + centre, np.full(4, z)])
    options = {"uv": (corners + 1) / 2, "material": raster.Material(**material), **(mesh_options or {})}
    return raster.Mesh(vertices, [[0, 1, 2, 3]], **options)


def cast(triangles, eye, target, size, fov=None, height=None, near=0.0, offset=(0, 0)):
    """(t, 3, 3) triangles → the depth and the number of the nearest at each pixel (Möller and Trumbore). Up is +y."""
    forward = np.subtract(target, eye) / np.linalg.norm(np.subtract(target, eye))
    right = np.cross(forward, (0, 1, 0))
    right /= np.linalg.norm(right)
    rows, columns = np.indices(size[::-1]) + 0.5
    across = (columns + offset[0] - size[0] / 2)[..., None] * right
    across += (size[1] / 2 - rows - offset[1])[..., None] * np.cross(right, forward)
    if fov is None:
        origins, rays = eye + across * height / size[1], np.broadcast_to(forward, across.shape)
    else:
        origins, rays = np.broadcast_to(eye, across.shape), forward + across * 2 * np.tan(np.radians(fov / 2)) / size[1]
    depth, nearest = np.full(size[::-1], np.inf), np.full(size[::-1], -1)
    for index, (a, b, c) in enumerate(triangles):
        p, q = np.cross(rays, c - a), np.cross(origins - a, b - a)
        with np.errstate(all="ignore"):
            u, v, t = np.array([((origins - a) * p).sum(-1), (rays * q).sum(-1), q @ (c - a)]) / (p @ (b - a))
        hit = (u >= 0) & (v >= 0) & (u + v <= 1) & (t > near) & (t < depth)
        depth[hit], nearest[hit] = t[hit], index
    return depth, nearest


def linear(byte):
    value = np.asarray(byte) / 255
    return np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)


def byte(light):
    return 255 * np.where(
        np.asarray(light) <= 0.0031308, np.multiply(light, 12.92), 1.055 * np.power(light, 1 / 2.4) - 0.055
    )
