"""The whole program, on a pseudo-terminal."""

import io
import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import psutil
import pytest
from PIL import Image

pytest.importorskip("termios")

import raster
from tests.viewer.terminal.emulator import ROOT, ZOETROPE, Program
from viewer.interaction.palette import Palette
from viewer.settings import load_settings
from viewer.terminal.inputs import terminal_keys

CENTRE = (40, 12)


@pytest.fixture
def start(tmp_path, own_folder):
    shutil.copy(ROOT / "models/fourcubes.scene", tmp_path / "cubes.scene")
    (tmp_path / "settings.toml").write_text("[window]\nrefine_passes = 5\n")
    programs = []

    def start(*words, command=ZOETROPE, waits=True, **settings):
        programs.append(program := Program([*command, *words], tmp_path, **settings))
        if waits:
            program.until("triangles")
        return program

    yield start
    for program in programs:
        program.close()


def red_cell(program):
    """One in the middle of the upper red cube."""
    pixels = program.pixels().astype(int)
    rows, columns = np.nonzero(pixels[..., 0] > 2 * pixels[..., 2] + 20)
    upper = rows < rows.mean()
    across = pixels.shape[1] // program.screen.columns
    return int(columns[upper].mean() / across), int(rows[upper].mean() / (2 * across))


def has_red(program):
    return (program.pixels() @ [1, 0, -2] > 20).any()


def edited(start, **settings):
    program = start("cubes.scene", **settings)
    program.type("]x")
    program.until("hidden")
    return program


def rescued(folder):
    (file,) = folder.glob("cubes-*.scene")
    return raster.load(file).summary().triangles < raster.load(folder / "cubes.scene").summary().triangles


@pytest.mark.parametrize("kind", ["blocks", "blocks256", "sixel", "kitty", "iterm2", "silent"])
def test_with_no_display_the_terminal_is_used_and_left_as_it_was(start, kind):
    program = start("cubes.scene", kind=kind)
    program.until(lambda: has_red(program))
    program.until(lambda: bool(program.images) == (kind in ("sixel", "kitty", "iterm2")))
    cell = red_cell(program)
    program.mouse(*[(0, cell, end) for end in "MmMm"])
    program.until(lambda: program.screen.display[0].rstrip().endswith("grid -> top -> topbottom"))
    program.type("\x11")
    assert program.finish() == 0 and program.is_restored()
    assert "grid -> top" in program.text() and (kind != "kitty" or not program.images)


def test_mouse_keys_panels_and_resizing_and_then_silence(start):
    program = start("cubes.scene", "--terminal", DISPLAY=":4321")
    program.until(lambda: has_red(program))

    def changes_view(act):
        while program.pump(0.3):
            pass
        before = program.pixels()[16:-16].astype(int)
        act()
        program.until(lambda: np.abs(program.pixels()[16:-16] - before).mean() > 0.3)

    changes_view(lambda: program.mouse((0, CENTRE, "M"), (32, (50, 12), "M"), (0, (50, 12), "m")))
    changes_view(lambda: program.mouse(*[(65, CENTRE, "M")] * 3))
    changes_view(lambda: program.type("w"))
    program.type("\x1b[200~\x11x\x1b[201~/\x1b[200~right\x1b[201~\r")
    program.until(lambda: "nodes" in program.text() and program.screen.display[0].rstrip().endswith("right"))
    program.type("x")
    program.until("hidden")
    program.type("\x15")
    program.until(lambda: "hidden" not in program.text())
    program.type("h")
    program.until("Double-click")
    program.type("\x1b")
    program.resize((120, 30))
    program.until(lambda: "triangles" in program.screen.display[29] and "Controls" not in program.text())
    program.until(lambda: not program.pump(2.5))


def test_a_clip_the_palette_and_walking_and_silence_once_refined(start):
    script = """
import raster, viewer
scene = raster.load('cubes.scene')
rise = raster.Channel(scene.find('top'), 'translation', [0, 900], [(0, 0, 0), (0, 1, 0)])
scene.clips.append(raster.Clip('go', [rise]))
viewer.show(scene)
"""
    program = start(command=[sys.executable, "-c", script], size=(100, 30))
    program.type(" ")
    program.until("▸")
    row = next(row for row, line in enumerate(program.screen.display) if "▸" in line)
    program.mouse(
        (0, (program.screen.display[row].index("─") + 2, row), "M"), (32, (99, row), "M"), (0, (99, row), "m")
    )
    program.until("900.00 / 900.00")
    program.type(":walk\r")
    program.until("Walking")
    program.until(lambda: not program.pump(2) and "refined" not in program.text())
    process = psutil.Process(program.process.pid)
    process.cpu_percent()
    assert not program.pump(1) and process.cpu_percent() < 10


def test_every_action_is_in_the_palette_or_on_a_button_that_terminals_report():
    keys = terminal_keys(load_settings().keys)
    assert [keys.label(action) for action in ("pick", "move", "undo")] == ["Double-click", "Alt+Right drag", "Ctrl+U"]
    for action in keys.bindings.keys() - Palette(keys).help.keys():
        assert any(binding.modifiers <= {"alt"} and not binding.is_pad for binding in keys.bindings[action]), action


def test_names_from_a_file_never_reach_the_terminal_as_codes(start, tmp_path):
    name = "a\x1b]0;owned\x07\x1b[?1h.obj"
    (tmp_path / name).write_text("mtllib \x1b]0;owned\x07\no \x1b]0;owned\x07\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    program = start(name, kind="sixel")
    program.type("\t]c")
    program.until(lambda: program.text().count("owned") >= 3)
    program.type("\x11")
    assert program.finish() == 0 and program.is_restored()
    assert not [string for string in program.strings if string.startswith(b"]")]


def test_quitting_asks_about_edits(start, tmp_path):
    program = edited(start)
    program.type("\x11")
    program.until("Unsaved edits")
    program.type("\r")
    assert program.finish() == 0 and program.is_restored() and rescued(tmp_path)


@pytest.mark.parametrize("ending", ["ctrl+c", signal.SIGTERM, signal.SIGHUP, "exception"])
def test_a_sudden_end_restores_the_terminal_and_saves_the_edits(start, tmp_path, ending):
    broken = "from viewer.interaction.actions import ACTIONS; ACTIONS['help'] = lambda state: 1 / 0"
    program = edited(start, command=[sys.executable, "-c", f"{broken}; from viewer.cli import run; run()"])
    if isinstance(ending, str):
        program.type("\x03" if ending == "ctrl+c" else "h")
    else:
        program.process.send_signal(ending)
    assert program.finish() > 0 and program.is_restored() and rescued(tmp_path)
    assert "your unsaved edits are in" in program.text()


def test_closing_the_terminal_saves_the_edits(start, tmp_path):
    program = edited(start)
    os.close(program.master)
    program.master = -1
    assert program.process.wait(60) > 0 and rescued(tmp_path)


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_a_shell_gets_its_terminal_back_after_ctrl_z_and_after_a_kill(start, tmp_path):
    shell = start("--norc", "--noediting", "-i", command=["bash"], waits=False, PS1="ready> ", HISTFILE="/dev/null")
    shell.type(f"{subprocess.list2cmdline(ZOETROPE)} cubes.scene\n")
    shell.until("triangles")
    shell.type("]x")
    shell.until("hidden")
    shell.type("\x1a")
    shell.until("Stopped")
    assert shell.is_restored()
    shell.type("jobs -p > pid; fg\n")
    shell.until(lambda: "hidden" in shell.text() and "triangles" in shell.text())
    os.kill(int((tmp_path / "pid").read_text()), signal.SIGKILL)
    shell.until(shell.is_restored)


def test_a_file_that_does_not_load_is_one_line(start, tmp_path):
    (tmp_path / "bad.stl").write_text("nonsense")
    program = start("bad.stl", waits=False)
    assert program.finish() == 1 and program.is_restored() and "zoetrope: bad.stl" in program.text()


def test_show_takes_a_scene_and_returns_when_it_is_closed(start):
    script = "import raster, viewer; s = raster.load('cubes.scene'); viewer.show(s, background='red'); print('back')"
    program = start(command=[sys.executable, "-c", script], DISPLAY=":4321")
    program.until(lambda: program.pixels()[40, 2].tolist() == [255, 0, 0])
    program.type("]x\x11")
    assert program.finish() == 0 and program.is_restored() and "back" in program.text()


@pytest.mark.parametrize("kind", ["blocks", "sixel", "kitty", "iterm2"])
def test_one_picture_is_printed_with_the_cursor_below_it(start, kind):
    program = start("cubes.scene", "-o", "-", "--size", "3000x1000", kind=kind, waits=False)
    assert program.finish() == 0 and program.is_restored()
    rows = np.flatnonzero(program.pixels().all(axis=1).any(axis=1))
    height = program.pixels().shape[0] // 24
    assert has_red(program) and round(len(rows) / height) == 13
    assert program.screen.cursor.x == 0 and 0 <= program.screen.cursor.y * height - rows[-1] - 1 < height


def test_piped_it_is_a_png(tmp_path):
    command = [*ZOETROPE, "fourcubes", "-o", "-"]
    png = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    assert np.array_equal(Image.open(io.BytesIO(png)), raster.render(ROOT / "models/fourcubes.scene").color[..., :3])
    assert not list(tmp_path.iterdir())
