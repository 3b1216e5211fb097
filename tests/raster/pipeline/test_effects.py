import numpy as np
import pytest

import raster
from benchmarks.meshes import torus_knot
from raster.camera.transforms import rotate, scale, translate
from raster.scene import primitives
from tests.raster.pipeline.scenes import FRONT, scene_of, square


def darkening(scene, camera=None, size=(200, 200), **effect):
    plain, changed = (
        raster.render(scene, camera, size=size, **options).color[..., 1].astype(int) for options in ({}, effect)
    )
    return plain - changed


@pytest.mark.parametrize("light", [{"direction": (0.4, 0, 1)}, {"position": (2.2, 0, 5.5)}])
def test_a_shadow_falls_away_from_the_light_with_a_soft_edge(light):
    scene = scene_of(square(color=(0.7, 0.7, 0.7)), square(1, half=0.1), lights=[raster.Light(**light)])
    row = darkening(scene, FRONT, (800, 800), shadows=True)[400]
    shaded = np.flatnonzero(row > 50)
    assert shaded.mean() / 400 - 1 == pytest.approx(-0.4 if "direction" in light else -0.489, abs=0.01)
    assert not row[400:].any()
    assert ((row > 3) & (row < row.max() - 3)).sum() >= 2


@pytest.mark.parametrize("size", [1e-6, 1, 1e6])
@pytest.mark.parametrize("tilt", [0, 45, 80])
def test_a_lit_surface_does_not_shade_itself(size, tilt):
    scene = raster.Scene([raster.Light(rotate(tilt, (1, 2, 0))[:3, 2])])
    scene.add(square(), scale(size))
    assert not darkening(scene, shadows=True).any()
    ball = scene_of(primitives.sphere(), lights=scene.lights)
    assert darkening(ball, shadows=True).max() <= 6


def test_shadows_follow_an_edit():
    scene = scene_of(square(color=(0.7, 0.7, 0.7)), lights=[raster.Light((0.4, 0, 1))])
    node = scene.add(square(1, half=0.1))
    before = darkening(scene, FRONT, shadows=True)
    node.transform = translate(0, 0.5, 0)
    after = darkening(scene, FRONT, shadows=True)
    assert before[100, 60] == after[50, 60] > 50
    assert after[100, 60] == 0


@pytest.mark.parametrize("effect", ["ground", "grid"])
def test_the_floor_shows_on_a_transparent_background_but_has_no_depth(effect):
    scene = scene_of(torus_knot(500))
    plain, floored = (
        raster.render(
            scene, scene.default_camera((200, 150), True), size=(200, 150), background="transparent", **{effect: on}
        )
        for on in (False, True)
    )
    assert (floored.color[plain.color[..., 3] == 0][:, 3] > 30).sum() > 100
    assert (floored.depth == plain.depth).all()
    assert (floored.ids == plain.ids).all()


def test_occlusion_darkens_a_crease_and_leaves_planes_alone():
    scene = raster.Scene()
    for sign in (1, -1):
        scene.add(square(half=2, centre=(2 * sign, 0), color=(0.7, 0.7, 0.7)), rotate(-45 * sign, (0, 1, 0)))
    for camera in (FRONT, raster.Camera.perspective((0, 0, 4), (0, 0, 0))):
        row = darkening(scene, camera, ao=True)[100]
        assert row[99] > 15
        assert not row[:80].any()


def test_the_halo_is_a_tenth_larger_and_has_no_id():
    scene = scene_of(square(half=0.5, color=(0.5, 0, 0)), square(half=0.1, centre=(0.8, 0.8)))
    renderer = raster.Renderer((200, 200), shading="unlit", background="black")
    plain, marked = (
        renderer.render(scene, FRONT),
        renderer.render(scene, FRONT, halo=(scene.root_edge, scene.root.edges[0])),
    )
    changed = (plain.color != marked.color).any(axis=2)
    assert changed[45:155, 45:155].all()
    assert changed.sum() == 110 * 110
    assert (marked.ids == plain.ids).all()


def test_the_halo_of_a_hidden_part_shows_through():
    scene = scene_of(square(half=0.2), square(1, color=(0.3, 0.3, 0.3)))
    picture = raster.Renderer((50, 50)).render(scene, FRONT, halo=(scene.root_edge, scene.root.edges[0])).color
    assert picture[25, 25, 0] > picture[25, 10, 0] + 10
