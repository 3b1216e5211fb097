import shlex
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import raster
from viewer.cli import main

WEDGE = "v 0 0 0\nv 2 0 0\nv 0 1 0\nv 0 0 3\nf 1 3 2\nf 1 2 4\nf 1 4 3\n"


@pytest.fixture(autouse=True)
def model(own_folder):
    Path("a.obj").write_text(WEDGE)


def run(line):
    return main(shlex.split(f"a.obj --size 120 {line}"))


def pixels(name):
    with Image.open(name) as image:
        return np.asarray(image)


def test_views_are_those_of_the_library():
    assert run("--views Front,top --ortho -o a.png") == 0
    assert (
        pixels("a.png") == raster.render_views("a.obj", "front,top", size=120, orthographic=True).sheet()[..., :3]
    ).all()


def test_saved_poses_give_depth_pictures_and_masks():
    assert run("--views 3 --elevation 40 -o a.npz") == run("--views a.npz --depth -o d%d.png") == 0
    assert run("--views a.npz --mask -o m%d.png") == 0
    with np.load("a.npz") as arrays:
        assert (pixels("m2.png") == 255 * (arrays["ids"][2] >= 0)).all()
        assert abs(pixels("d2.png") - np.nan_to_num(1000 * arrays["depth"][2], posinf=0)).max() < 0.6


def test_a_webp_may_be_a_lossless_still():
    assert run("--still --quality 100 -o a.webp") == run("-o a.png") == run("--frames 2 --quality 100 -o b.webp") == 0
    assert (pixels("a.webp") == pixels("a.png")).all()
    assert b"ANIM" not in Path("a.webp").read_bytes() and b"VP8L" in Path("b.webp").read_bytes()


@pytest.mark.parametrize(
    "text", ["0\n1\nnan\n3", "\ufefferror\r\n0,\r\n\r\n1,\r\nNaN,\r\n3.0,\r\n", "# mm\n 0\n 1\n nan\n 3e0\n"]
)
def test_values_colour_a_model_however_they_were_saved(text):
    Path("e.csv").write_text(text, encoding="utf-8", newline="")
    assert run("--values e.csv --colormap jet --range -1 3 --label e -o a.png") == 0
    mesh = raster.load("a.obj").flat().meshes[0].with_values([0, 1, np.nan, 3], (-1, 3), colormap="jet", label="e")
    assert (pixels("a.png") == raster.render(mesh, size=120).color[..., :3]).all()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--background-image in.png -o in.png", "would replace an input"),
        ("--values e.txt -o a.png", "e.txt, line 2"),
        ("--colormap gray -o a.png", "give --values"),
        ("--views in.png -o a.png", "a view is one of"),
        ("--views 2 --eye 1 2 3 -o a.png", "give one"),
        ("--views 2 -o a.gif", "for a still"),
        ("--depth -o a.jpg", "writes a .png"),
        ("--quality 50 -o a.png", ".jpg and .webp"),
        ("--cmap jet", "--colormap"),
    ],
)
def test_a_mistake_names_its_cause(line, message, capsys):
    Image.new("RGB", (4, 4)).save("in.png")
    Path("e.txt").write_text("0\n1,5\n2\n3")
    assert run(line) != 0
    assert message in capsys.readouterr().err


def test_refining_shows_its_progress_on_a_terminal(capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    assert run("--refine 3 --shading unlit -o a.png") == 0
    assert "0/3" in capsys.readouterr().err
