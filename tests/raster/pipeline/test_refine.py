import numpy as np
import pytest

import raster
from raster.camera.transforms import rotate, translate
from tests.raster.pipeline import optics
from tests.raster.pipeline.optics import assert_light, encoded, leaning, light_of
from tests.raster.pipeline.scenes import FRONT, linear, scene_of, square

MATTE = {"specular_factor": 0}
BLACK = {"color": "black", **MATTE}


def view_factor(half, height):
    """From a point to a square that is centred over it."""
    ratio = half / np.hypot(half, height)
    return 4 / np.pi * ratio * np.arctan(ratio)


def middle(scene, view=leaning(65), refine=48, **options):  # noqa: B008
    camera = raster.Camera.orthographic(5 * view, (0, 0, 0), up=(0, 0, 1), height=0.1)
    return light_of(raster.render(scene, camera, size=8, refine=refine, tone_map="none", **options)).mean(axis=(0, 1))


@pytest.mark.parametrize("material", [{"metallic": 1, "roughness": 0.3}, {"color": "tan", "roughness": 1}])
def test_an_open_surface_stays_as_it_is_in_real_time(compass, material):
    scene = scene_of(square(**material))
    assert middle(scene, refine=16, environment=compass) == pytest.approx(
        middle(scene, refine=0, environment=compass), abs=0.006
    )


@pytest.mark.parametrize("height", [0.35, 0.7])
def test_a_roof_takes_away_its_view_factor(furnace, height):
    scene = scene_of(square(**MATTE), square(height, 0.5, **BLACK))
    assert middle(scene, environment=furnace) == pytest.approx([0.5 * (1 - view_factor(0.5, height))] * 3, abs=0.025)


@pytest.mark.parametrize(
    "layer", [{"sheen_color": "white", "sheen_roughness": 1}, {"clearcoat": 1, "clearcoat_roughness": 0.4}]
)
def test_a_roof_shades_each_layer_but_not_a_glow(furnace, layer):
    """It hides nearly all of the sky."""
    floor = square(emissive=encoded(0, 0.03, 0), **BLACK, **layer)
    roofed = scene_of(floor, square(0.02, 1, **BLACK))
    camera = raster.Camera.orthographic(0.03 * leaning(70), (0, 0, 0), up=(0, 0, 1), height=0.004, near=1e-4)
    options = {"size": 8, "environment": furnace, "tone_map": "none"}
    open_sky, shaded = (light_of(raster.render(roofed, camera, refine=passes, **options))[4, 4] for passes in (0, 16))
    assert shaded[0] < 0.1 * open_sky[0]
    assert shaded[1] == pytest.approx(open_sky[1] - open_sky[0], rel=0.1)


def test_a_glowing_roof_lights_the_floor_by_its_view_factor(furnace):
    scene = scene_of(square(**MATTE), square(0.5, 0.5, emissive=encoded(1, 0.5, 0), **BLACK))
    share = view_factor(0.5, 0.5)
    assert middle(scene, environment=furnace) == pytest.approx(
        0.5 * (1 - share) + share * np.array([1, 0.5, 0]), abs=0.03
    )


def test_light_bounces_so_that_a_white_corner_vanishes_in_a_furnace_and_a_red_wall_tints_it(furnace):
    """Beside the foot of a wall, half of the sky is wall. A wall on white ground is lit as if it stood alone."""
    scene = scene_of(square(half=2, **MATTE))
    scene.add(square(color=(1, 0, 0), **MATTE), translate(-0.1, 0, 1) @ rotate(90, (0, 1, 0)))
    red, green, _ = middle(scene, leaning(30), environment=furnace)
    assert red == pytest.approx(0.5, abs=0.03)
    assert green == pytest.approx(0.5 * 0.535, abs=0.03)


def test_a_shadow_is_as_soft_as_its_light_is_wide(tmp_path):
    """Under a straight edge, the light is the share of a round window that shows past it."""
    path = optics.write_hdr(tmp_path / "window.hdr", lambda directions: 6.0 * (directions[..., 2:] > np.cos(0.3)))
    scene = scene_of(square(**MATTE), square(1, 1, (-1, 0), **BLACK))
    camera = raster.Camera.orthographic((0, 0, 0.5), (0, 0, 0), height=1, near=0.01)
    row = light_of(raster.render(scene, camera, size=32, refine=48, environment=path, tone_map="none"))[16, :, 0]
    past = np.clip(((np.arange(32) + 0.5) / 32 - 0.5) / np.tan(0.3), -1, 1)
    share = 0.5 + (np.arcsin(past) + past * np.sqrt(1 - past**2)) / np.pi
    assert np.abs(row - 6 * np.sin(0.3) ** 2 * share).max() < 0.04


def test_a_mirror_shows_what_stands_in_its_way(furnace):
    scene = scene_of(square(metallic=1, roughness=0.1), square(0.3, 1.2, (-1.2, 0), emissive="red", **BLACK))
    red, green, _ = middle(scene, leaning(50), environment=furnace)
    assert red > 0.85
    assert green < 0.12


def test_edges_converge_on_the_area_that_they_cover():
    scene = scene_of(square(0, 1, (-1 + 0.3 / 4, 0), unlit=True))
    color = raster.render(scene, FRONT, size=8, refine=128, background="black").color
    assert linear(color[4, 3:6, 0]) == pytest.approx([1, 0.3, 0], abs=0.02)


def test_glass_shows_the_refined_picture(furnace):
    glass = square(0.1, 0.1, (0.2, 0), transmission=1, roughness=0, **MATTE)
    scene = scene_of(square(**MATTE), square(0.5, 0.5, **BLACK), glass)
    assert middle(scene, environment=furnace)[0] == pytest.approx(0.5 * (1 - view_factor(0.5, 0.5)), abs=0.04)


def test_a_lamp_casts_its_shadow():
    scene = scene_of(square(**MATTE), square(0.5, 0.2, **BLACK), lights=[raster.Light((0, 0, 1))])
    assert middle(scene, refine=16, ambient=0).max() < 0.01


def test_a_lamp_on_the_camera_bounces_as_one_in_the_world_does():
    camera = raster.Camera.orthographic(5 * leaning(30), (0, 0, 0), up=(0, 0, 1), height=0.1)
    pictures = []
    for lamp in (raster.Light(leaning(80)), raster.Light(camera.axes @ leaning(80), on_camera=True)):
        scene = scene_of(square(**MATTE), lights=[lamp])
        scene.add(square(**MATTE), translate(-0.2, 0, 1) @ rotate(90, (0, 1, 0)))
        pictures.append(middle(scene, leaning(30), refine=16, ambient=0))
    assert pictures[0][0] > leaning(80)[2] + 0.2
    assert pictures[1] == pytest.approx(pictures[0], abs=0.01)


def test_a_close_up_of_a_large_scene_has_shadows_at_its_own_scale(furnace):
    scene = scene_of(square(half=500, **MATTE), square(0.35, 0.5, **BLACK))
    assert middle(scene, refine=16, environment=furnace)[0] < 0.3


def test_a_files_sun_casts_its_shadow(furnace):
    scene = scene_of(square(**MATTE), square(1, 0.15, **BLACK))
    scene.add(None).light = raster.Light((0, 0, 1), intensity=0.3)
    assert [middle(scene, refine=passes, environment=furnace)[0] for passes in (0, 16)] == pytest.approx(
        [0.8, 0.5 * (1 - view_factor(0.15, 1))], abs=0.03
    )


@pytest.mark.parametrize("material", [{}, {"roughness": 1}], ids=["plain", "physical"])
def test_under_the_default_light_a_closed_room_does_not_go_black(material):
    scene, camera = (
        scene_of(optics.ball(12, color="gray", **material)),
        raster.Camera.perspective((0, 0, 0.1), (0, 0, -1)),
    )
    quick, refined = (light_of(raster.render(scene, camera, size=16, refine=passes)).mean() for passes in (0, 20))
    assert 0.4 * quick < refined <= quick


def still_life():
    return scene_of(
        optics.ball(16, metallic=1, roughness=0.4), square(-1, 2, color="tan"), square(1.1, 0.3, transmission=1)
    )


def test_any_number_of_threads_give_the_same_pixels():
    one, three = (raster.render(still_life(), size=(300, 220), refine=3, threads=count).color for count in (1, 3))
    assert (one == three).all()


def test_progress_is_told_each_pass_and_steps_end_in_the_same_picture():
    scene, renderer, calls = still_life(), raster.Renderer(32, refine=5), []
    whole = renderer.render(scene, progress=lambda: calls.append(1))
    refinement, shares = renderer.refining(scene), []
    while not refinement.done:
        if frame := refinement.step():
            shares.append(refinement.progress)
    assert (len(calls), shares) == (5, [0.2, 0.4, 0.6, 0.8, 1])
    assert (frame.color == whole.color).all()
    assert (whole.depth == raster.render(scene, size=32).depth).all()


def test_unlit_colours_stay_exact():
    scene = scene_of(square(color=(9, 99, 199), unlit=True), square(0.5, 0.2, (0.7, 0.7), roughness=1))
    assert_light(raster.render(scene, FRONT, size=16, refine=20).color[8, 8, :3], linear((9, 99, 199)), 0.01)
