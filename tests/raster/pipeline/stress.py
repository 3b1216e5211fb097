"""Random awkward scenes. `ZOETROPE_BOUNDSCHECK=1 python -m tests.raster.pipeline.stress FIRST_SEED COUNT` runs more."""

import sys
import warnings

import numpy as np

import raster
from raster.options import OUTPUTS, SHADINGS
from raster.scene.material import MAPS
from raster.scene.texture import WRAPS

AWKWARD = [0, 0, 1, -1, np.nan, np.inf, -np.inf, 1e-45, 1e-300, 1e30, -1e38, 1e300]


def numbers(rng, *shape):
    values = rng.normal(size=shape) * rng.choice([1, 1, 1, 1, 1, 0, 1e-30, 1e6, 1e30])
    if rng.random() < 0.2:
        values = values.round()
    return np.where(rng.random(shape) < rng.choice([0, 0, 0, 0.02, 0.3]), rng.choice(AWKWARD, shape), values)


def sometimes(rng, value, chance=0.4):
    return value if rng.random() < chance else None


def random_mesh(rng):
    count, faces = rng.choice([0, 1, 3, 8, 300]), rng.choice([0, 1, 5, 400])
    corners = rng.integers(0, max(count, 1), (faces * (count > 0), rng.choice([1, 2, 3, 3, 3, 4])))
    image = rng.random((*rng.integers(1, 20, 2), 4))
    texture = raster.Texture(image, rng.choice(WRAPS), rng.random() < 0.3, uv_set=rng.integers(2))
    material = raster.Material(
        color=(*rng.random(3), rng.choice([1, 1, 0.3, 0])),
        alpha_mode=rng.choice([None, "opaque", "mask"]),
        metallic=sometimes(rng, rng.random()),
        emissive=rng.random(3) * rng.integers(2),
        **{name: sometimes(rng, texture, 0.3) for name in MAPS},
    )
    attributes = {"normals": numbers(rng, count, 3), "uv": numbers(rng, count, 2), "colors": rng.random((count, 4))}
    attributes |= {"face_colors": rng.random((len(corners), 3)), "material": material}
    return raster.Mesh(
        numbers(rng, count, 3), corners, **{name: sometimes(rng, value, 0.6) for name, value in attributes.items()}
    )


def random_camera(rng):
    eye, target = numbers(rng, 3) * 3, rng.normal(size=3) * rng.integers(2)
    up = target - eye if rng.random() < 0.2 else (0, 1, 0)
    planes = {"near": sometimes(rng, 10 ** rng.uniform(-12, 0)), "far": sometimes(rng, 10 ** rng.uniform(0.1, 12))}
    if rng.random() < 0.3:
        return raster.Camera.orthographic(eye, target, up, 10 ** rng.uniform(-6, 3), **planes)
    return raster.Camera.perspective(eye, target, up, rng.choice([1e-4, 30, 90, 179.9]), **planes)


def draw_one(seed):
    """Whether it made a picture. The only other way out is a ValueError."""
    rng = np.random.default_rng(seed)
    size = tuple(rng.choice([1, 2, 7, 64, 65, 129, 203], 2))
    switches = {name: rng.random() < 0.3 for name in ("shadows", "ground", "ao", "edges", "grid", "outlines")}
    options = {
        "shading": rng.choice(SHADINGS),
        "samples": rng.choice([1, 4, 16]),
        "cull": rng.choice(["auto", "back", "none"]),
    }
    options |= {"point_size": sometimes(rng, rng.uniform(0, 64)), "background": sometimes(rng, "transparent")}
    planes = ["x", "-y", "z=0", "1,2,3=20%", "-z=1e30", "1e-9,1,0=1e-7"]
    inside = {"section": sometimes(rng, str(rng.choice(planes))), "explode": sometimes(rng, rng.uniform(0, 3), 0.2)}
    try:
        scene = raster.Scene(
            sometimes(rng, [raster.Light(position=rng.normal(size=3)), raster.Light((1, 2, 3))][: rng.integers(3)])
        )
        for _ in range(rng.integers(4)):
            transform = np.vstack([numbers(rng, 3, 4), rng.normal(size=4) if rng.random() < 0.1 else (0, 0, 0, 1)])
            scene.add(random_mesh(rng), sometimes(rng, transform * rng.choice([1, 1, 1, 0], 4)))
        camera = random_camera(rng) if rng.random() < 0.6 else None
        halo = sometimes(rng, (scene.root_edge, *scene.root.edges[:1]))
        frame = raster.Renderer(size, outputs=OUTPUTS, **options, **switches, **inside).render(scene, camera, halo=halo)
        hits = raster.pick(scene, camera, size, (size[0] // 2, size[1] // 2), **inside)
    except ValueError:
        return False
    shown = frame.ids >= 0
    assert frame.ids.max() < len(frame.paths), seed
    is_cap = shown & (frame.triangles < 0) & bool(inside["section"])
    assert (shown == (frame.triangles >= 0) | is_cap).all(), seed
    assert not np.isnan(frame.depth).any(), seed
    assert np.isposinf(frame.depth[~shown]).all(), seed
    assert np.isfinite(frame.normals).all(), seed
    assert len({hit.id for hit in hits}) == len(hits), seed
    return True


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    first, count = map(int, sys.argv[1:])
    print(sum(draw_one(seed) for seed in range(first, first + count)), "pictures")
