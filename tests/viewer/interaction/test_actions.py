"""The palette, the axes, isolation and the keys for light."""

import numpy as np
import pytest

import raster
from raster.camera.transforms import scale
from raster.options import EXPOSURES
from tests.raster.formats.test_hdr import RUNS
from tests.raster.formats.writers import Gltf
from tests.viewer.interaction.test_arcade import CUBE
from viewer.interaction import events
from viewer.interaction.keymap import MOUSE_ACTIONS
from viewer.interaction.navigation import shows_all


def ask_palette(user, words):
    user.press("ctrl+p")
    user.send(*(events.KeyDown("space" if letter == " " else letter, typed=letter) for letter in words))


def test_the_palette_finds_every_action_by_its_name(cubes):
    for action in cubes.state.bindings.bindings.keys() - MOUSE_ACTIONS.keys():
        ask_palette(cubes, action.replace("_", " "))
        assert cubes.state.palette.matches[0] == action
        cubes.press("esc")


def test_the_palette_shows_the_key_and_does_only_the_chosen_action(cubes):
    camera = cubes.state.camera
    ask_palette(cubes, "shadows")
    assert "F4" in cubes.words
    cubes.press("enter")
    cubes.wait(0.3)
    assert cubes.state.looks == {"shadows": True} and cubes.state.camera is camera and not cubes.state.palette


def test_isolating_and_showing_all_can_be_undone(cubes):
    cubes.pick("left", "leftright")
    counts = []
    for key in ("shift+x", "alt+x", "ctrl+z", "ctrl+z"):
        cubes.press(key)
        counts.append(cubes.scene.summary().objects)
    assert counts == [1, 4, 1, 4] and not cubes.unsaved


def test_a_click_on_an_axis_looks_from_there(cubes):
    cubes.send(events.Resize((500, 400)))
    cubes.wait(0.1)
    cubes.click(cubes.spot("axis", (0, -1)))
    cubes.wait(0.5, 0.25)
    assert cubes.state.camera.axes[2] == pytest.approx((-1, 0, 0))


@pytest.mark.parametrize(("key", "stretch"), [("1", (30, 1, 1)), ("7", (1, 1, 30))])
@pytest.mark.parametrize(("notches", "is_whole"), [(0, True), (1, True), (8, False)])
def test_a_named_view_crops_a_long_model_only_in_a_close_up(open_files, key, stretch, notches, is_whole):
    scene = raster.Scene()
    scene.add(CUBE, scale(*stretch))
    user = open_files(scene=scene)
    user.send(events.Resize((90, 90)))
    user.press("home")
    user.wait(0.5, 0.25)
    user.send(events.Wheel(notches))
    user.press(key)
    user.wait(0.5, 0.25)
    assert shows_all(user.state.camera, scene.support, user.state.size) == is_whole


def test_a_dropped_environment_lights_the_model_and_a_bad_one_changes_nothing(cubes, folder):
    (folder / "Sky.HDR").write_bytes(RUNS)
    (folder / "bad.hdr").write_bytes(RUNS[:99])
    plain = cubes.picture()
    cubes.send(events.Drop((folder / "Sky.HDR",)))
    lit = cubes.picture()
    assert np.array_equal(lit, raster.render(cubes.scene, environment=folder / "Sky.HDR").color)
    cubes.send(events.Drop((folder / "bad.hdr",)))
    assert "bad.hdr" in cubes.said and np.array_equal(cubes.picture(), lit)
    cubes.press("shift+f9")
    assert np.array_equal(cubes.picture(), plain) and not np.array_equal(lit, plain)


def test_the_light_options_have_keys(cubes):
    cubes.press("shift+f9", "f9", "\\", "\\", "'", "'", ";", "f8", "f8")
    looks = {"environment": "studio", "skybox": True, "environment_rotation": 30, "exposure": 0.5, "tone_map": "aces"}
    assert np.array_equal(cubes.picture(), raster.render(cubes.scene, **looks).color)


@pytest.mark.parametrize(("key", "stops"), [(";", EXPOSURES[0]), ("'", EXPOSURES[1])])
def test_exposure_stops_at_its_limits(cubes, key, stops):
    cubes.press(*key * 40)
    assert cubes.state.options().exposure == stops


def test_the_next_variant_keeps_edits_and_their_history(open_files, folder):
    model = Gltf(extensions={"KHR_materials_variants": {"variants": [{"name": "Beach"}]}}).painted(name="usual")
    model.json["materials"].append({"name": "sand"})
    model.primitive["extensions"] = {"KHR_materials_variants": {"mappings": [{"material": 1, "variants": [0]}]}}
    (folder / "shoe.glb").write_bytes(model.binary())
    user = open_files(folder / "shoe.glb")
    user.send(events.Resize((64, 48)))
    user.press("]", "x", "0")
    assert user.unsaved and not user.state.prompt
    user.press("ctrl+z")
    assert not user.unsaved and [mesh.material.name for mesh in user.scene.flat().meshes] == ["sand"]


@pytest.fixture
def beam(open_files):
    scene = raster.Scene()
    scene.add(CUBE, scale(30, 1, 1))
    user = open_files(scene=scene)
    user.send(events.Resize((400, 200)))
    return user


def eye_after(user, *keys):
    for key in keys:
        user.press(key)
        user.wait(0.5, 0.25)
    assert shows_all(user.state.camera, user.scene.support, user.state.size)
    return user.state.camera.eye


def test_the_view_makes_room_for_the_tree_and_comes_back(beam):
    home = eye_after(beam, "home")
    assert not np.allclose(eye_after(beam, "tab"), home)
    assert np.array_equal(eye_after(beam, "tab"), home)
    assert np.array_equal(eye_after(beam, "tab", "3", "home", "tab"), home)


@pytest.mark.parametrize("keys", [("alt+n",), ("9", "alt+n")])
def test_the_view_makes_room_for_dimensions(beam, keys):
    eye_after(beam, "home", *keys)
    assert shows_all(beam.state.camera, beam.scene.snapshot().having({"dimensions": True}).support, beam.state.size)
