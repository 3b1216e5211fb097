import os

import numpy as np
import pytest

import raster
from raster.camera.transforms import rotate
from tests.raster.pipeline import optics
from tests.raster.pipeline.optics import LIGHTS, WEIGHTS, X, Y, Z, assert_light, ball, encoded, leaning, seen
from tests.raster.pipeline.scenes import FRONT, linear, scene_of, square

LAYERS = {
    "metal": {"metallic": 1},
    "dielectric": {"metallic": 0},
    "half metal": {"metallic": 0.5},
    "ior": {"ior": 2.4},
    "specular": {"specular_factor": 0.3},
    "clearcoat": {"clearcoat": 1, "clearcoat_roughness": 0.3},
    "sheen": {"sheen_color": "white", "sheen_roughness": 0.5},
    "anisotropy": {"metallic": 1, "anisotropy": 0.8},
    "transmission": {"transmission": 1, "thickness": 0.5},
}


def ball_under(environment, camera=FRONT, up=Y, options=(), **material):
    scene = scene_of(ball(**material))
    scene.up = up
    options = {"tone_map": "none", "background": "transparent", **dict(options)}
    frame = raster.render(scene, camera, size=48, environment=environment, **options)
    normals, inside = optics.ball_normals(48)
    return frame.color[inside, :3], normals[inside] @ camera.axes


@pytest.mark.parametrize("layer", LAYERS)
def test_a_white_ball_vanishes_in_a_furnace(furnace, layer):
    for roughness in (0, 0.1, 0.3, 0.6, 1):
        assert_light(ball_under(furnace, roughness=roughness, **LAYERS[layer])[0], 0.5, 1.5)


@pytest.mark.parametrize("metallic", [0, 1])
def test_a_film_makes_no_light_in_a_furnace(furnace, metallic):
    for roughness in (0, 0.5, 1):
        found = linear(ball_under(furnace, roughness=roughness, metallic=metallic, iridescence=1)[0])
        assert found.max() < 0.51
        assert found.max(axis=1).min() > 0.46


@pytest.mark.parametrize("degrees", [0, 60, 80])
@pytest.mark.parametrize("roughness", [0.3, 0.6, 1])
@pytest.mark.parametrize(
    ("material", "f0", "f90"),
    [
        ({"color": "black"}, 0.04, 1),
        ({"color": encoded(0.9, 0.5, 0.1), "metallic": 1}, (0.9, 0.5, 0.1), 1),
        ({"color": "black", "ior": 3}, 0.25, 1),
        ({"color": "black", "specular_factor": 0.5, "specular_color": encoded(1, 0.5, 0)}, (0.02, 0.01, 0), 0.5),
    ],
)
def test_a_lobe_reflects_its_integral(furnace, degrees, roughness, material, f0, f90):
    found = seen(scene_of(square(roughness=roughness, **material)), leaning(degrees), environment=furnace)
    assert_light(found, 0.5 * optics.specular_albedo(leaning(degrees), roughness, f0, f90), 3.5)


@pytest.mark.parametrize("eye", [(0, 0, 5), (3, 2, -4), (-1, -4, 1)])
@pytest.mark.parametrize("degrees", [0, 70])
def test_a_mirror_ball_shows_each_direction(compass, eye, degrees):
    camera = raster.Camera.orthographic(eye, (0, 0, 0), height=2)
    found, normals = ball_under(compass, camera, options={"environment_rotation": degrees}, metallic=1, roughness=0)
    mirrored = 2 * (normals @ camera.axes[2])[:, None] * normals - camera.axes[2]
    assert_light(found, optics.compass(mirrored @ rotate(degrees, Y)[:3, :3]), 3)


def test_the_environment_stands_on_the_up_axis(compass):
    camera = raster.Camera.orthographic((0, -5, 0), (0, 0, 0), up=Z, height=2)
    upright, turned = (ball_under(compass, *way, metallic=1, roughness=0)[0] for way in ((FRONT, Y), (camera, Z)))
    assert np.abs(upright - turned.astype(int)).max() <= 3


@pytest.mark.parametrize("eye", [(0, 0, 5), (3, 2, -4)])
def test_a_matte_ball_gathers_by_the_cosine(compass, eye):
    found, normals = ball_under(compass, raster.Camera.orthographic(eye, (0, 0, 0), height=2), specular_factor=0)
    assert_light(found, optics.compass(normals * 2 / 3))


def test_a_sun_beside_a_sky_leaves_the_shade_true(tmp_path):
    def outdoors(directions):
        return optics.compass(directions) / 20 + 400 * (directions @ leaning(70, 20) > np.cos(0.04))[..., None]

    found, normals = ball_under(optics.write_hdr(tmp_path / "day.hdr", outdoors, 256), specular_factor=0)
    in_shade = normals @ leaning(70, 20) < -0.1
    assert_light(found[in_shade], optics.compass(normals[in_shade] * 2 / 3) / 20, 3)


def test_a_smooth_lobe_narrows_at_grazing(tmp_path):
    """So it holds more of a strip of light that lies in the plane of incidence."""
    path = optics.write_hdr(tmp_path / "strip.hdr", lambda directions: np.exp(-60 * directions[..., 1:2] ** 2))
    scene = scene_of(square(metallic=1, roughness=0.3))
    head_on, grazing = (linear(seen(scene, leaning(degrees), environment=path)[0]) for degrees in (0, 75))
    assert grazing > 1.3 * head_on


def test_a_named_environment_lights_plain_materials_too(furnace):
    assert_light(ball_under(furnace)[0], 0.5)


@pytest.mark.parametrize(("degrees", "within"), [(0, 6), (45, 10)])
def test_roughness_blurs_as_ggx_does(tmp_path, degrees, within):
    """The split sum takes each lobe for the one that is seen head on, so it is less exact from the side."""
    view, mirrored = leaning(degrees), leaning(-degrees)

    def window(directions):
        return 0.05 + 0.9 * np.exp(8 * (directions @ mirrored - 1))[..., None]

    path = optics.write_hdr(tmp_path / "window.hdr", window)
    for roughness in (0.2, 0.35, 0.5, 0.75, 1):
        expected = WEIGHTS @ (optics.specular(view, LIGHTS, roughness, 1.0) * window(LIGHTS))
        assert_light(seen(scene_of(square(metallic=1, roughness=roughness)), view, environment=path), expected, within)


@pytest.mark.parametrize("height", [64, 1024])
def test_a_sun_of_one_pixel_gives_all_its_light(tmp_path, height):
    directions, solid_angles = optics.panorama_directions(height)
    place, image = (height // 3, height * 3 // 2), np.zeros((height, 2 * height, 1))
    image[place] = 2 / solid_angles[place]
    path = optics.write_hdr(tmp_path / "sun.hdr", lambda _: image, height)
    found, normals = ball_under(path, specular_factor=0)
    error = linear(found[:, 0]) - 2 / np.pi * np.maximum(normals @ directions[place], 0)
    assert np.abs(error).max() < 0.05
    assert abs(error.mean()) < 0.015


@pytest.mark.parametrize("degrees", [0, -110])
def test_the_skybox_shows_what_each_ray_meets(compass, degrees):
    camera = raster.Camera.perspective((3, 2, 4), (0, 0, 0), fov=100)
    options = {"environment": compass, "environment_rotation": degrees, "tone_map": "none", "exposure": -1}
    frame = raster.render(scene_of(square(half=0.01)), camera, size=(70, 40), skybox=True, **options)
    pixels = np.indices((70, 40)).T.reshape(-1, 2) + 0.5
    rays = optics.unit(camera.unproject(pixels, np.ones(len(pixels)), (70, 40)) - camera.eye)
    assert_light(frame.color[..., :3].reshape(-1, 3), optics.compass(rays @ rotate(degrees, Y)[:3, :3]) / 2, 3)
    assert (frame.color[..., 3] == 255).all()


def test_a_coat_reflects_by_fresnel_and_dims_what_is_under_it(compass):
    glowing = {"color": "black", "specular_factor": 0, "emissive": encoded(0.2)}
    for degrees in (0, 70):
        share = 0.8 * optics.schlick(0.04, 1, leaning(degrees)[2])
        found = seen(scene_of(square(clearcoat=0.8, **glowing)), leaning(degrees), environment=compass)
        assert_light(found, share * optics.compass(leaning(-degrees)) + (1 - share) * 0.2)


@pytest.mark.parametrize("roughness", [0.4, 0.7, 1])
@pytest.mark.parametrize("degrees", [0, 50, 75])
def test_sheen_reflects_its_integral(furnace, roughness, degrees):
    cloth = square(color=encoded(0.1), specular_factor=0, sheen_color=encoded(1, 0.5, 0), sheen_roughness=roughness)
    albedo = optics.charlie(leaning(degrees), LIGHTS, roughness) @ WEIGHTS
    expected = 0.1 * (1 - albedo) + albedo * np.array([1, 0.5, 0])
    assert_light(seen(scene_of(cloth), leaning(degrees), environment=furnace), 0.5 * expected)


@pytest.mark.parametrize("nanometres", [100, 250, 400, 600])
@pytest.mark.parametrize(("film", "base"), [(1.3, 1.5), (2.0, 1.5)])
def test_a_film_has_the_colours_of_airys_formula(furnace, nanometres, film, base):
    given = {"iridescence": 1, "iridescence_ior": film, "iridescence_thickness": (0, nanometres), "ior": base}
    found = seen(scene_of(square(color="black", roughness=0, **given)), environment=furnace, exposure=1)
    expected = optics.thin_film(nanometres, film, base)
    assert np.abs(linear(found) - expected).max() < 0.004 + 0.1 * expected.max()


def test_a_brushed_surface_spreads_reflections_along_its_grain(tmp_path):
    """So it loses a strip of light that lies across the grain, and keeps one that lies along it."""
    path = optics.write_hdr(tmp_path / "strip.hdr", lambda directions: np.exp(-40 * directions[..., 1:2] ** 2))
    for view, turn, has_kept in ((leaning(40), 0, True), (leaning(20, 90), 0, False), (leaning(20, 90), 90, True)):
        brushed = square(metallic=1, roughness=0.1, anisotropy=0.9, anisotropy_rotation=turn)
        assert (linear(seen(scene_of(brushed), view, environment=path)[0]) > 0.1) == has_kept


@pytest.mark.parametrize(("view", "degrees"), [(leaning(45), 0), (leaning(45, 90), 90), (leaning(45, 60), 0)])
def test_a_brushed_surface_reflects_near_to_its_integral(compass, view, degrees):
    lobe = WEIGHTS * optics.ggx(view, LIGHTS, 0.3, 0.8, leaning(90, degrees))
    brushed = square(metallic=1, roughness=0.3, anisotropy=0.8, anisotropy_rotation=degrees)
    assert_light(seen(scene_of(brushed), view, environment=compass), lobe @ optics.compass(LIGHTS) / lobe.sum(), 9)


def test_a_brushed_mirror_is_blurred(tmp_path):
    path = optics.write_hdr(tmp_path / "spot.hdr", lambda directions: np.exp(600 * (directions[..., 2:] - 1)))
    brushed, blurred = square(metallic=1, roughness=0, anisotropy=1), square(metallic=1, roughness=0.15)
    assert seen(scene_of(brushed), environment=path) == pytest.approx(seen(scene_of(blurred), environment=path), abs=2)


def test_an_occlusion_map_dims_the_environment_and_not_a_lamp(furnace):
    shaded = square(specular_factor=0, occlusion_map=[[(0.2, 1, 1)]], occlusion_strength=0.5)
    assert_light(seen(scene_of(shaded, lights=[raster.Light(Z, intensity=0.25)]), environment=furnace), 0.3 + 0.25)


def test_the_studio_follows_the_camera_unless_it_is_named():
    scene = scene_of(ball(metallic=1, roughness=0.3))
    cameras = [raster.Camera.orthographic(5 * way, (0, 0, 0), height=2) for way in (Z, X)]
    for name, follows in ((None, True), ("studio", False)):
        front, side = (raster.render(scene, each, size=48, environment=name).color.astype(int) for each in cameras)
        assert (np.abs(front - side).mean() < 1) == follows


def test_an_environment_that_was_edited_is_read_again(tmp_path):
    for number, level in enumerate((0.25, 0.5)):
        path = optics.write_hdr(tmp_path / "sky.hdr", lambda _, level=level: level, 4)
        os.utime(path, (number, number))
        assert_light(seen(scene_of(square(roughness=1)), environment=path), level)


@pytest.mark.parametrize(("level", "height", "exposure"), [(0, 1, 0), (2.0**-13, 4, 12), (2.0**14, 4, -15)])
def test_an_environment_of_any_brightness_can_be_exposed_for(tmp_path, level, height, exposure):
    path = optics.write_hdr(tmp_path / "sky.hdr", lambda _: level, height)
    found = seen(scene_of(square(roughness=1)), environment=path, exposure=exposure)
    assert_light(found, level * 2.0**exposure)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "empty"),
        (b"\x89PNG", "not a Radiance"),
        (b"#?RADIANCE\n\n-Y 64 +X 128\n" + bytes(99), "cut short"),
        (b"#?RADIANCE\n\n-Y 100000 +X 200000\n", "past the limit"),
    ],
)
def test_a_damaged_or_huge_environment_is_named(tmp_path, data, words):
    (tmp_path / "sky.hdr").write_bytes(data)
    with pytest.raises(raster.FormatError, match=rf"sky\.hdr.*{words}"):
        seen(scene_of(square()), environment=tmp_path / "sky.hdr")
