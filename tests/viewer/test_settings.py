import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

from viewer.interaction.keymap import MOUSE_ACTIONS
from viewer.settings import WindowSettings, load_settings

ROOT = Path(__file__).resolve().parents[2]
NONE, CTRL = frozenset(), frozenset({"ctrl"})


@pytest.fixture
def load(tmp_path, monkeypatch):
    def load(text, encoding="utf-8"):
        (tmp_path / "settings.toml").write_bytes(text.encode(encoding))
        return load_settings()

    monkeypatch.setenv("ZOETROPE_SETTINGS", str(tmp_path / "settings.toml"))
    return load


def test_flags_beat_a_scenes_look_which_beats_the_users_file(load):
    settings = load('[render]\nsamples = 16\nshadows = true\nshading = "flat"').with_flags(
        {"shading": "ids", "ao": None}
    )
    look = {"shadows": False, "shading": "unlit"}
    assert settings.options(look) == {"samples": 16, "shadows": False, "shading": "ids"}


def test_a_users_file_overrides_only_what_it_names(load):
    settings = load('[window]\nsize = [640, 480]\n[keys]\nhide = ["Delete", "Control + Page Up"]\nquit = []')
    assert settings.window.size == (640, 480) and settings.window.gif_fps == 25
    chords = [("delete", NONE), ("pageup", CTRL), ("x", NONE), ("q", CTRL), ("r", NONE)]
    assert [settings.keys.action(*chord) for chord in chords] == ["hide", "hide", None, None, "reset"]
    assert ["R", "Delete"] in [settings.keys.caps(line.actions) for line in settings.keys.lines]


def test_a_file_as_windows_saves_it_and_people_type_it(load):
    assert load("Version = 1\r\n[Render]\r\n\r\nPoint-Size = 3\r\n", "utf-8-sig").render == {"point_size": 3.0}
    settings = load('[window]\nfly_speed = "0.75"\n[keys]\nscale = "Alt + Right\xa0Drag"')
    assert settings.window.fly_speed == 0.75 and settings.keys.action("mouse3", frozenset({"alt"})) == "scale"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[render]\nshadow = true", "no setting 'shadow'; did you mean 'shadows'?"),
        ("[window]\nfly_sped = 2", "no setting 'fly_sped'; did you mean 'fly_speed'?"),
        ("[window]\nsamples = 1", "it belongs under [render]"),
        ("samples = 1", "it belongs under [render]"),
        ("[windows]\nsize = '1x1'", "no table [windows]; did you mean 'window'?"),
        ("[window]\nmax_fps = 0", "max_fps: expected a number from 1 to 1000, not 0"),
        ("[window]\nmax_fps = nan", "max_fps: expected a number"),
        ("[window]\nbackgrounds = ['nocolour']", "backgrounds: a colour is"),
        ("[render]\nsamples = 3", "samples: expected one of 1, 2, 4, 16"),
        ("[keys]\nhidde = 'k'", "no setting 'hidde'; did you mean 'hide'?"),
        ("[keys]\nhide = 'delte'", "hide: there is no key 'delte'; did you mean 'delete'?"),
        ("[keys]\nhide = 'crtl+k'", "no modifier 'crtl'"),
        ("[keys]\nhide = 4", "written in quotes"),
        ("[keys]\nhide = 'w'", "W is bound to both hide and fly_forward"),
        ("[keys]\npick = 'click'", "bound to both pick and rotate"),
        ("[keys]\npick = 'k'", "pick takes a mouse button"),
        ("[keys]\nhide = 'alt+click'", "hide takes a key"),
        ("[keys\n", "line 1"),
        ("[window]\nmax_fps =\xa060", r"(at line 2, column 10): 'max_fps =\xa060'"),
        ("[window]\nmax_fps = true", "max_fps: expected a number"),
        ("version = 2", "its version is 2, and this release of Zoetrope reads version 1"),
    ],
)
def test_a_mistake_is_named_with_its_file(load, text, cause):
    with pytest.raises(ValueError, match=rf"settings\.toml: .*{re.escape(cause)}"):
        load(text)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems keep settings elsewhere")
def test_the_users_file_is_in_their_config_folder_and_no_home_means_none(tmp_path, monkeypatch):
    (tmp_path / "zoetrope").mkdir()
    (tmp_path / "zoetrope" / "settings.toml").write_text("[render]\nsamples = 1")
    monkeypatch.delenv("ZOETROPE_SETTINGS", raising=False)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    assert load_settings().render == {"samples": 1}
    for name in ("XDG_CONFIG_HOME", "HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    assert load_settings().render == {}


def test_the_key_map_and_the_handlers_name_the_same_actions(load):
    from viewer.interaction.document import Request
    from viewer.interaction.session import Session
    from viewer.interaction.steering import HELD_ACTIONS

    settings = load("")
    session = Session(Request((ROOT / "models" / "cube.dat",)), settings)
    session.close()
    assert sorted(settings.keys.bindings) == sorted({*session.actions, *HELD_ACTIONS, *MOUSE_ACTIONS})


def test_no_bundled_key_takes_shift_away_from_flying(load):
    from viewer.interaction.steering import HELD_ACTIONS

    keys = load("").keys
    held = [binding for action in HELD_ACTIONS for binding in keys.bindings[action]]
    assert [binding for binding in held if keys.action(binding.key, binding.modifiers | {"shift"})] == []


def test_the_manual_names_every_action_and_setting(load):
    manual = (ROOT / "docs" / "controls.md").read_text(encoding="utf-8")
    known = [*load("").keys.bindings, *(setting.name for setting in fields(WindowSettings))]
    assert [name for name in known if f"`{name}`" not in manual] == []


def test_reading_settings_imports_nothing_heavy(load):
    load("")
    code = "import sys, viewer.settings as s; s.load_settings(); print({'numpy', 'pygame'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True).stdout == "set()\n"
