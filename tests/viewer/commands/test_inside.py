"""Seeing inside from the command line, where the framing must fit what is shown."""

import numpy as np
import pytest
from PIL import Image

from viewer.cli import main


@pytest.fixture
def masks(tmp_path, monkeypatch):
    """The covered pixels of each picture that some flags make."""
    monkeypatch.setenv("ZOETROPE_SETTINGS", str(tmp_path / "settings.toml"))
    model = tmp_path / "two.obj"
    corners = np.indices((2, 2, 2)).reshape(3, 8).T
    faces = "".join(
        f"f {a} {b} {c} {d}\n" for a, b, c, d in np.array(list(map(int, "013246750451237602641573"))).reshape(6, 4) - 8
    )
    boxes = {"small": corners, "large": 2 * corners + (2, 0, 0)}
    model.write_text(
        "".join(f"o {n}\n" + "".join(f"v {x} {y} {z}\n" for x, y, z in box) + faces for n, box in boxes.items())
    )

    def draw(*flags, name="a.png"):
        common = ["--size", "160x120", "--background", "transparent", "-o", str(tmp_path / name)]
        assert main([str(model), *flags, *common]) == 0
        return [np.asarray(Image.open(file))[..., 3] > 0 for file in sorted(tmp_path.glob("*.png"))]

    return draw


def extent(mask):
    """The greater share of the picture's width or height, or 0 if it is cropped."""
    is_cropped = mask[[0, -1]].any() or mask[:, [0, -1]].any()
    return 0 if is_cropped else max(np.ptp(np.nonzero(mask), axis=1) / mask.shape)


@pytest.mark.parametrize("flags", [["--explode", "2"], ["--isolate", "small"]])
@pytest.mark.parametrize("view", [[], ["--view", "front"]])
def test_what_is_shown_fills_the_picture(masks, flags, view):
    assert extent(*masks(*flags, *view)) > 0.8


@pytest.mark.parametrize("view", [[], ["--view", "front"]])
def test_an_explosion_goes_out_and_back_within_the_picture(masks, view):
    first, early, middle, late = map(extent, masks("--motion", "explode", "--frames", "4", *view, name="%d.png"))
    assert 0 < first < early == late < middle
    assert middle > 0.8


def test_a_section_turns_with_a_spinning_model(masks):
    flags = "--section", "-x=1.5", "--view", "top", "--ortho", "--motion", "spin", "--frames", "4"
    areas = [mask.sum() for mask in masks(*flags, name="%d.png")]
    assert areas == pytest.approx([areas[0]] * 4, rel=0.1)
