"""Solids whose sizes are known."""

import numpy as np

import raster


def revolved(profile, sides=32, phase=0.0):
    """A closed profile of (radius, z), anticlockwise, turned about z. It is float32, as files are."""
    radii, heights = np.array(profile, float).T
    angles = np.arange(sides)[:, None] * 2 * np.pi / sides + phase
    vertices = np.stack(np.broadcast_arrays(radii * np.cos(angles), radii * np.sin(angles), heights), -1)
    at = np.arange(sides * len(radii)).reshape(sides, -1)
    onward = np.roll(at, -1, 0)
    quads = np.stack([at, onward, np.roll(onward, -1, 1), np.roll(at, -1, 1)], -1).reshape(-1, 4)
    return raster.Mesh(vertices.reshape(-1, 3).astype(np.float32), quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))


def tube(inner=3, outer=5, length=6, sides=32):
    return revolved([(inner, 0), (outer, 0), (outer, length), (inner, length)], sides)


def prism(outline, height=2.0):
    """From an anticlockwise outline in x and y."""
    count = len(outline)
    vertices = [(x, y, z) for z in (0, height) for x, y in outline]
    walls = [[at, (at + 1) % count, count + (at + 1) % count, count + at] for at in range(count)]
    return raster.Mesh(np.float32(vertices), [list(range(count))[::-1], list(range(count, 2 * count)), *walls])


def arc(centre, radius, first, last, steps):
    angles = np.radians(np.linspace(first, last, steps + 1))
    return (centre + radius * np.column_stack([np.cos(angles), np.sin(angles)])).tolist()


def scene_of(mesh, transform=None):
    scene = raster.Scene(up="z")
    scene.add(mesh, transform, "part")
    return scene


def stl_of(mesh):
    facet = "facet normal 0 0 0\nouter loop\n" + "vertex {:.8g} {:.8g} {:.8g}\n" * 3 + "endloop\nendfacet\n"
    return "solid a\n" + "".join(facet.format(*face.ravel()) for face in mesh.vertices[mesh.faces]) + "endsolid"
