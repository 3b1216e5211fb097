"""Random awkward scenes. `ZOETROPE_BOUNDSCHECK=1 python -m tests.raster.pipeline.stress FIRST_SEED COUNT` runs more."""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np

import raster
from raster.options import EXPOSURES, OUTPUTS, SHADINGS
from raster.scene.clips import Channel, Clip
from raster.scene.graph import Skin
from raster.scene.material import MAPS
from raster.scene.rig import Rig
from raster.scene.splats import Splats
from raster.scene.texture import WRAPS
from tests.raster.pipeline.optics import write_hdr

FRACTIONS = "metallic roughness glossiness specular_factor clearcoat clearcoat_roughness sheen_roughness"
FRACTIONS += " transmission iridescence anisotropy"
SIZES = "ior thickness emissive_strength normal_scale occlusion_strength anisotropy_rotation shininess"
AWKWARD = [0, 0, 1, -1, np.nan, np.inf, -np.inf, 1e-45, 1e-300, 1e30, -1e38, 1e300]


def numbers(rng, *shape):
    values = rng.normal(size=shape) * rng.choice([1, 1, 1, 1, 1, 0, 1e-30, 1e6, 1e30])
    if rng.random() < 0.2:
        values = values.round()
    return np.where(rng.random(shape) < rng.choice([0, 0, 0, 0.02, 0.3]), rng.choice(AWKWARD, shape), values)


def finite(rng, *shape):
    return np.nan_to_num(numbers(rng, *shape)).clip(-1e38, 1e38)


def sometimes(rng, value, chance=0.4):
    return value if rng.random() < chance else None


def magnitude(rng):
    return rng.choice([0, 1e-30, 0.5, 1, 2, 1e5, 1e38])


def random_texture(rng):
    image = rng.random((*rng.choice([1, 2, 3, 8, 19, 70], 2), 4))
    moved = {"transform": finite(rng, 2, 3)} if rng.random() < 0.3 else {}
    return raster.Texture(image, tuple(rng.choice(WRAPS, 2)), rng.random() < 0.3, uv_set=rng.integers(2), **moved)


def random_material(rng):
    textures, layers = [random_texture(rng) for _ in range(2)], rng.choice([0, 0.15, 0.6])
    given = {name: rng.choice([0, 1, rng.random()]) for name in FRACTIONS.split()}
    given |= {name: magnitude(rng) for name in SIZES.split()}
    given |= {name: rng.random(3).round(rng.integers(2)) for name in ("sheen_color", "attenuation_color")}
    given |= {"attenuation_distance": magnitude(rng) or np.inf, "iridescence_thickness": (0, magnitude(rng))}
    return raster.Material(
        color=(*rng.random(3), rng.choice([1, 1, 0.3, 0])),
        alpha_mode=rng.choice([None, "opaque", "mask"]),
        emissive=rng.random(3) * rng.integers(2),
        **{name: value for name, value in given.items() if rng.random() < layers},
        **{name: sometimes(rng, textures[rng.integers(2)], 0.3) for name in MAPS},
    )


def random_mesh(rng):
    count, faces = rng.choice([0, 1, 3, 8, 300]), rng.choice([0, 1, 5, 400])
    if rng.random() < 0.1:
        shapes = (3,), (3,), (4,), (3,), (), (3, rng.choice([0, 3, 15]))
        return Splats(*(numbers(rng, count, *shape) for shape in shapes), antialiased=rng.random() < 0.5)
    corners = rng.integers(0, max(count, 1), (faces * (count > 0), rng.choice([1, 2, 3, 3, 3, 4])))
    attributes = {
        name: numbers(rng, count, width) for name, width in {"normals": 3, "tangents": 4, "uv": 2, "uv2": 2}.items()
    }
    attributes |= {"colors": rng.random((count, 4)), "face_colors": rng.random((len(corners), 3))}
    attributes |= {"material": random_material(rng)}
    mesh = raster.Mesh(
        numbers(rng, count, 3), corners, **{name: sometimes(rng, value, 0.6) for name, value in attributes.items()}
    )
    return mesh.with_values(numbers(rng, count), per="vertex") if rng.random() < 0.1 else mesh


def animate(rng, scene, node):
    """Skins and morphs its mesh, and poses the scene."""
    count, joints = len(node.mesh.vertices), [scene.add(None) for _ in range(2)]
    rig = Rig(rng.integers(2, size=(count, 4)), rng.random((count, 4)).round(1), [finite(rng, count, 3)])
    node.mesh, node.skin = node.mesh.with_rig(rig), Skin(joints, [np.eye(4)] * 2)
    moves = [(joints[0], "rotation", 4), (joints[1], "scale", 3), (joints[1], "translation", 3), (node, "weights", 1)]
    channels = [Channel(*move, [0, 1], finite(rng, 2, width)) for *move, width in moves]
    scene.clips = [Clip("any", channels)]
    scene.pose(0, rng.uniform(-0.2, 1.2))


def random_lights(rng):
    spot = {"aim": rng.normal(size=3), "range": magnitude(rng) or 3, "fades": True} if rng.random() < 0.5 else {}
    point = raster.Light(position=rng.normal(size=3), intensity=magnitude(rng), **spot)
    return [point, raster.Light((1, 2, 3))][: rng.integers(3)]


def random_light_options(rng, folder):
    def radiance(directions):
        return rng.random(directions.shape) ** 9 * min(magnitude(rng), 1e30)

    # Preparing an environment takes longer than a scene.
    path = write_hdr(folder / f"{rng.random()}.hdr", radiance, rng.choice([1, 3, 16])) if rng.random() < 0.02 else None
    return {
        "environment": path or sometimes(rng, "studio", 0.2),
        "skybox": rng.random() < 0.2,
        "tone_map": sometimes(rng, rng.choice(["aces", "neutral", "none"])),
        "exposure": sometimes(rng, rng.choice(EXPOSURES), 0.2),
        "refine": sometimes(rng, rng.choice([1, 2, 2, 2, 2, 16]), 0.1),
    }


def random_camera(rng):
    eye, target = numbers(rng, 3) * 3, rng.normal(size=3) * rng.integers(2)
    up = target - eye if rng.random() < 0.2 else (0, 1, 0)
    planes = {"near": sometimes(rng, 10 ** rng.uniform(-12, 0)), "far": sometimes(rng, 10 ** rng.uniform(0.1, 12))}
    if rng.random() < 0.3:
        return raster.Camera.orthographic(eye, target, up, 10 ** rng.uniform(-6, 3), **planes)
    return raster.Camera.perspective(eye, target, up, rng.choice([1e-4, 30, 90, 179.9]), **planes)


def draw_one(seed, folder):
    """Whether it made a picture. The only other way out is a ValueError."""
    rng = np.random.default_rng(seed)
    size = tuple(rng.choice([1, 2, 7, 64, 65, 129, 203], 2))
    switches = {name: rng.random() < 0.3 for name in ("shadows", "ground", "ao", "edges", "grid", "outlines")}
    options = {
        "shading": rng.choice([*SHADINGS, *["smooth"] * 8]),
        "samples": rng.choice([1, 2, 4, 16]),
        "cull": rng.choice(["auto", "back", "none"]),
    }
    options |= {"point_size": sometimes(rng, rng.uniform(0, 64)), "background": sometimes(rng, "transparent")}
    options |= {"line_width": sometimes(rng, rng.uniform(0, 64), 0.2), **random_light_options(rng, folder)}
    planes = ["x", "-y", "z=0", "1,2,3=20%", "-z=1e30", "1e-9,1,0=1e-7"]
    inside = {"section": sometimes(rng, str(rng.choice(planes))), "explode": sometimes(rng, rng.uniform(0, 3), 0.2)}
    try:
        scene = raster.Scene(sometimes(rng, random_lights(rng)))
        for _ in range(rng.integers(4)):
            transform = np.vstack([numbers(rng, 3, 4), rng.normal(size=4) if rng.random() < 0.1 else (0, 0, 0, 1)])
            node = scene.add(random_mesh(rng), sometimes(rng, transform * rng.choice([1, 1, 1, 0], 4)))
            if rng.random() < 0.15:
                animate(rng, scene, node)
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
    with tempfile.TemporaryDirectory() as folder:
        print(sum(draw_one(seed, Path(folder)) for seed in range(first, first + count)), "pictures")
