import re

import numpy as np
import pygame
import pytest
from PIL import Image

from viewer.cli import main
from viewer.paths import MODELS

CORNERS = ["0 0 0", "2 0 0", "0 2 0"]


@pytest.fixture(autouse=True)
def triangle(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.asc").write_text("triangle\n" + "".join(f"{corner} 0 0 1 0 0\n" for corner in CORNERS))


def drawn(*arguments):
    assert main(["gz", *map(str, arguments), "-o", "out.ppm"]) == 0
    return np.asarray(Image.open("out.ppm")).astype(int)


@pytest.mark.parametrize(
    ("model", "flags", "image"),
    [
        ("hw2/pot4.screen.asc", ["--screen-space"], "hw2/pot4.ppm"),
        ("tri.asc", [], "hw3/tri.ppm"),
        ("pot4.asc", [], "hw3/pot4.ppm"),
        ("pot4.asc", ["--shading", "gouraud"], "hw4/pot4.g.ppm"),
        ("pot4.asc", ["--shading", "phong"], "hw4/pot4.p.ppm"),
    ],
)
def test_each_instructors_image_is_matched(shared, model, flags, image):
    course = shared / "corpus/course/cs580"
    apart = np.abs(drawn(course / model, *flags) - np.asarray(Image.open(course / image)))
    assert (apart <= 2).all(axis=2).mean() >= 0.999


def test_eye_and_target_are_position_and_lookat():
    default = drawn("a.asc")
    moved = drawn("a.asc", "--position", 13.2, -8.7, -14.8, "--lookat", 0.8, 0.7, 4.5)
    assert default.shape == (256, 256, 3)
    assert (moved != default).any()
    assert (moved == drawn("a.asc", "--eye", 13.2, -8.7, -14.8, "--target", 0.8, 0.7, 4.5)).all()
    assert drawn("a.asc", "--size", "64x48").shape == (48, 64, 3)


def test_inspect_explains_a_pixel_and_opens_no_window(capsys):
    assert main(["gz", "a.asc", "--screen-space", "--inspect", "1", "0"]) == 0
    printed = capsys.readouterr().out
    assert "screen (2.000, 0.000, 0)" in printed
    assert "barycentrics  (0.5000, 0.5000, 0.0000)" in printed
    assert "(121, 83, 112)" in printed


def test_without_an_output_the_image_goes_to_a_window(monkeypatch):
    shown = []
    monkeypatch.setattr("viewer.window.picture.show_image", lambda rgba, title: shown.append((rgba, title)))
    assert main(["gz", "a.asc"]) == 0
    ((rgba, title),) = shown
    assert title == "a.asc"
    assert (rgba[..., :3] == drawn("a.asc")).all()


def test_with_no_display_it_suggests_only_what_it_can_write(monkeypatch, capsys):
    def fail():
        raise pygame.error("No available video device")

    monkeypatch.setattr("pygame.display.init", fail)
    assert main(["gz", "a.asc"]) == 1
    advice = capsys.readouterr().err.splitlines()[-1]
    assert "no display" in advice
    suggested = re.findall(r"-o (\S+)", advice)
    assert [main(["gz", "a.asc", "-o", name]) for name in suggested] == [0, 0]


def test_an_empty_picture_is_explained(capsys):
    drawn("a.asc", "--lookat", -20, 5, -20)
    assert "1 of 1 are behind the view plane" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.asc", "-o", "out.ppm"], "missing.asc"),
        ([str(MODELS / "cube.dat"), "-o", "out.ppm"], "only .asc"),
        (["a.asc", "-o", "a.asc"], "replace an input"),
        (["a.asc", "-o", "out.txt"], ".ppm"),
        (["a.asc", "--inspect", "256", "0"], "outside"),
        (["a.asc", "--position", "0", "9", "0", "-o", "out.ppm"], "worldup"),
        (["a.asc", "--screen-space", "--fov", "40"], "no camera"),
    ],
)
def test_bad_input_gives_one_line(arguments, cause, capsys):
    assert main(["gz", *arguments]) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
