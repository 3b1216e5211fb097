import itertools
import tomllib
from pathlib import Path

import numpy as np
import pytest

from viewer.interaction import events
from viewer.interaction.bindings import BUTTONS, MODIFIERS
from viewer.interaction.keymap import KeyMap
from viewer.settings import load_settings

RELEASED = Path(__file__).parents[1] / "released"
CTRL = frozenset({"ctrl"})
AZERTY = {"q": "a", "w": "z", "a": "q", "z": "w"}
DVORAK = dict(zip("qweasd", "',.aoe", strict=True))


@pytest.mark.parametrize(("flight", "other"), [*itertools.product("qs", ("left", "w")), ("q", "s")])
def test_no_order_of_flight_keys_and_ctrl_quits_or_writes(cubes, folder, flight, other):
    for downs, ups in itertools.product(itertools.permutations(("ctrl", flight, other)), repeat=2):
        held = set()
        for kind, key in [*((events.KeyDown, key) for key in downs), *((events.KeyUp, key) for key in ups)]:
            held ^= {key}
            cubes.send(kind(key, CTRL & held))
        assert cubes.state.running and not list(folder.glob("*.scene")), (downs, ups)


def test_s_flies_back_between_looks_and_saves_once_ctrl_has_been_let_go(cubes, folder):
    cubes.send(events.KeyDown("ctrl", CTRL), events.KeyDown("left", CTRL), events.KeyUp("left", CTRL))
    before = cubes.state.camera
    cubes.hold("ctrl+s", 0.3)
    assert (cubes.state.camera.eye - before.eye) @ before.axes[2] > 0 and not list(folder.glob("*.scene"))
    cubes.send(events.KeyUp("ctrl"))
    cubes.hold("ctrl+s", 0.1)
    assert list(folder.glob("*.scene"))


def test_with_no_releases_ctrl_q_quits_only_after_a_pause_in_looking(cubes):
    for pause, quits in ((0.1, False), (1, True)):
        cubes.send(events.KeyDown("left", CTRL, brief=True))
        cubes.wait(pause)
        cubes.send(events.KeyDown("q", CTRL, brief=True))
        assert cubes.state.running != quits


def test_flight_keys_go_by_place_and_what_they_displace_keeps_a_key(cubes):
    cubes.send(events.KeyboardLayout(AZERTY))
    assert [cubes.state.keys.label(name) for name in ("fly_forward", "fly_left", "play_dolly_zoom")] == ["Z", "Q", "W"]
    start = cubes.state.camera
    cubes.hold("z", 0.2)
    assert np.linalg.norm(cubes.state.camera.eye) < np.linalg.norm(start.eye)
    keys = load_settings().keys.on_layout(DVORAK)
    assert [keys.action(key) for key in ",os"] == ["fly_forward", "fly_back", "play_orbit"]
    assert keys.action("z", CTRL) == "undo" and keys.action(",", frozenset({"shift"}), "<") is None


def test_keys_that_the_user_chose_stay_on_their_letters():
    for chosen in ({"fly_forward": "z", "play_dolly_zoom": "w"}, {"hide": "z", "play_dolly_zoom": "x"}):
        keys = load_settings().keys.rebound(chosen)
        assert keys.on_layout(AZERTY).bindings == keys.bindings


@pytest.mark.parametrize("held", [(), ("alt",), ("ctrl", "alt"), ("shift",)])
def test_a_symbol_does_its_own_job_whatever_keys_typed_it(held):
    keys = load_settings().keys
    assert keys.action("9", frozenset(held), "]") == "select_next"
    assert keys.action("9", frozenset(), "9") == "view_isometric"


def test_the_first_releases_settings_and_keys_open_unchanged(folder):
    old = tomllib.loads((RELEASED / "keys.toml").read_text())
    rows = [f"{name} = {keys!r}" for lines in old.values() for line in lines.values() for name, keys in line.items()]
    (folder / "settings.toml").write_text("\n".join([(RELEASED / "settings.toml").read_text(), "[keys]", *rows]))
    settings = load_settings()
    assert settings.window.gif_size == (800, 600)
    for action, bound in KeyMap.from_table(old).bindings.items():
        assert settings.keys.by_device[False].bindings[action] == bound


def test_a_key_that_was_free_in_the_first_release_is_still_the_users_to_take():
    old, keys = KeyMap.from_table(tomllib.loads((RELEASED / "keys.toml").read_text())), load_settings().keys
    for binding in {binding for bound in keys.by_device[False].bindings.values() for binding in bound}:
        if not old.action(binding.key, binding.modifiers):
            written = "+".join([*(name for name in MODIFIERS if name in binding.modifiers), binding.key])
            action = "move" if binding.key in BUTTONS else "hide"
            assert keys.rebound({action: written}).action(binding.key, binding.modifiers) == action
