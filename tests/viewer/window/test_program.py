import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import raster
from benchmarks.virtual_display import virtual_display
from tests.viewer.window.desktop import MAIN, PATIENCE, Program, until
from viewer import cli
from viewer.paths import MODELS

CLEAR = np.s_[50:200]
"""Rows that the overlay leaves alone."""


@pytest.fixture(scope="module")
def display():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("Xvfb or xdotool is absent")
    with virtual_display() as name:
        yield name


@pytest.fixture(autouse=True)
def unrefined(folder):
    (folder / "settings.toml").write_text("[window]\nrefine_passes = 0")


def wait_for_picture(program, scene, **options):
    expected = raster.render(scene, **options).color[..., :3]
    until(lambda: np.array_equal(program.grab(expected.shape[1::-1])[CLEAR], expected[CLEAR]))


def test_pick_move_hide_save_and_reopen(display, folder):
    original = raster.load(MODELS / "fourcubes.scene")
    x, y = original.camera.project((-2, 0, 0), (300, 300)).astype(int)
    with Program(display, "fourcubes") as program:
        program.attach()
        wait_for_picture(program, original)
        program.do(f"mousemove {x} {y} keydown ctrl click 1 keyup ctrl")
        assert program.line() == "grid -> left -> leftright"
        program.do(f"key less mousedown 2 mousemove {x} {y - 20} mousemove {x} {y - 40} mouseup 2")
        until(lambda: program.title == "*fourcubes.scene - Zoetrope")
        program.do("key bracketright bracketright x Escape ctrl+s F12")
        until((folder / "fourcubes-1-1.png").exists)
        saved = raster.load("fourcubes-1.scene")
        wait_for_picture(program, saved)
        program.do("key ctrl+q")
        assert program.ending() == (0, ["zoetrope: saved fourcubes-1.scene", "zoetrope: saved fourcubes-1-1.png"])
    left, right = saved.root.edges[:2]
    moved = saved.camera.project(saved.bounds((saved.root_edge, left)).mean(axis=0), (300, 300))
    assert np.allclose(moved, original.camera.project((-2, 0, 0), (300, 300)) - (0, 40)) and not right.visible
    with Image.open("fourcubes-1-1.png") as screenshot:
        assert np.array_equal(screenshot.convert("RGBA"), raster.render(saved).color)
    with Program(display, "fourcubes-1.scene") as program:
        program.attach()
        wait_for_picture(program, saved)
        program.do("windowsize WINDOW 420 330")
        wait_for_picture(program, saved, size=(420, 330))


def test_the_window_refines_by_itself(display):
    with Program(display, "fourcubes", "--refine", "5") as program:
        program.attach()
        wait_for_picture(program, MODELS / "fourcubes.scene", refine=5)


@pytest.mark.parametrize("ending", ["SIGTERM", "SIGHUP"])
def test_an_interrupt_or_a_hang_up_keeps_unsaved_edits(display, folder, ending):
    with Program(display, "fourcubes") as program:
        program.attach()
        wait_for_picture(program, MODELS / "fourcubes.scene")
        program.do("key bracketright x")
        until(lambda: program.title.startswith("*"))
        program.process.send_signal(getattr(signal, ending))
        assert program.ending()[1][0] == "zoetrope: your unsaved edits are in fourcubes-1.scene"
    assert raster.load("fourcubes-1.scene").summary().objects == 3 and not list(folder.glob(".*.part"))


@pytest.mark.skipif(not shutil.which("setxkbmap"), reason="setxkbmap is absent")
@pytest.mark.parametrize(("layout", "bracket"), [("fr", 20), ("de", 18), ("us dvorak", None)])
def test_flight_keys_keep_their_places_and_altgr_types_bindings(display, layout, bracket):
    def eye():
        program.do("key c")
        words = program.line().split()
        return np.array(words[words.index("--eye") + 1 :][:3], float)

    w_place, altgr = 25, 108
    subprocess.run(["setxkbmap", "-display", display, *layout.split()], check=True)
    try:
        with Program(display, "fourcubes") as program:
            program.attach()
            wait_for_picture(program, MODELS / "fourcubes.scene")
            start = eye()
            program.do(f"key {w_place}")
            until(lambda: np.linalg.norm(eye()) < np.linalg.norm(start))
            assert np.allclose(np.cross(eye(), start), 0)
            program.do(f"keydown {altgr} key {bracket} keyup {altgr} key x" if bracket else "key bracketright x")
            until(lambda: program.title.startswith("*"))
    finally:
        subprocess.run(["setxkbmap", "-display", display, "us"], check=True)


def test_a_finished_image_shows_until_q_and_names_the_pixel_under_the_cursor(display, folder):
    (folder / "a.asc").write_text("triangle\n-1 0 0 0 0 1 0 0\n1 0 0 0 0 1 0 0\n0 2 0 0 0 1 0 0\n")
    assert cli.main(["gz", "a.asc", "-o", "a.ppm"]) == 0
    with Image.open("a.ppm") as image:
        expected = np.asarray(image)
    with Program(display, "gz", "a.asc") as program:
        program.attach()
        until(lambda: np.array_equal(program.grab((256, 256)), expected))
        program.do("mousemove 130 120")
        until(lambda: program.title.endswith(f"(130, 120) = {', '.join(map(str, expected[120, 130]))}"))
        program.do("key q")
        assert program.ending() == (0, [])


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_with_no_display_one_line_names_the_way_out():
    kept = {name: value for name, value in os.environ.items() if not ("DISPLAY" in name or name.startswith("SDL_"))}
    kept |= {"XDG_RUNTIME_DIR": "", "ZOETROPE_TRACEBACK": ""}
    ended = subprocess.run([sys.executable, MAIN, "cube"], env=kept, capture_output=True, text=True, timeout=PATIENCE)
    (line,) = ended.stderr.splitlines()
    assert ended.returncode == 1 and "no display" in line and " -o " in line and ended.stdout == ""
