import json

import numpy as np
import pytest
from PIL import Image

import raster
from tests.raster.measuring.solids import stl_of, tube
from viewer.cli import main


@pytest.fixture(autouse=True)
def pipe(own_folder, tmp_path):
    (tmp_path / "pipe.stl").write_text(stl_of(tube()))


def test_measurements_are_printed(capsys):
    asked = "Distance -5,0,0 (3, 0, 6)", "diameter", "thickness 5 0.2 3", "angle 5,0,0 0,0,0 0,5,0"
    assert main(["pipe.stl", "--units", "mm", *(f"--measure={each}" for each in asked)]) == 0
    assert [line.partition("  on ")[0] for line in capsys.readouterr().out.splitlines()] == [
        "distance 10 mm  X 8   Y 0   Z 6",
        "diameter 10 mm  shaft  6 mm long",
        "diameter 6 mm  hole  6 mm long",
        "thickness 2 mm",
        "angle 90°",
    ]


def test_json_has_the_numbers(capsys):
    assert main(["pipe.stl", "--measure", "diameter 3,0,6", "--json"]) == 0
    [found] = json.loads(capsys.readouterr().out)
    assert (found["value"], *found["centre"]) == pytest.approx((6, 0, 0, 6), abs=1e-6)


@pytest.mark.parametrize("output", ["pipe.stl.png", "./"])
def test_a_picture_and_a_batch_draw_what_the_library_does(output, tmp_path):
    assert main(["pipe.stl", "--measure", "diameter 3,0,6", "--dimensions", "--size", "200x150", "-o", output]) == 0
    scene = raster.load("pipe.stl")
    scene.marks.append(raster.measure(scene, "diameter", (3, 0, 6)))
    [picture] = tmp_path.glob("*.png")
    assert np.array_equal(Image.open(picture).convert("RGBA"), raster.render(scene, size="200x150", dimensions=True))


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ("", "one of distance"),
        ("distance 1,2,3", "takes 2"),
        ("thickness 1,2,nan", "three numbers"),
        ("angle a b", "three"),
    ],
)
def test_a_mistyped_one_says_why(asked, message, capsys):
    try:
        status = main(["pipe.stl", "--measure", asked])
    except SystemExit as error:
        status = error.code
    assert status == 2 and message in capsys.readouterr().err
