import numpy as np
import pytest
from PIL import Image, ImageDraw

from raster import srgb
from raster.course.compare import Comparison

BACKGROUND = (128, 112, 96)


def drawing(offset=0.0, background=BACKGROUND, triangles=12, seed=1, zoom=1):
    random = np.random.default_rng(seed)
    image = Image.new("RGB", (512, 512), background)
    for _ in range(triangles):
        corners = 256 + zoom * random.uniform(-196, 194, 6) + 4 * offset
        ImageDraw.Draw(image).polygon(corners.tolist(), tuple(random.integers(20, 250, 3).tolist()))
    return np.array(image)[::4, ::4]


REFERENCE = drawing()
DRAWN = (REFERENCE != BACKGROUND).any(axis=2, keepdims=True)


def test_the_default_tolerance_is_two_levels_on_all_but_one_pixel_in_a_thousand():
    reference = np.full((40, 50, 3), 100, np.uint8)
    mine = reference + 2
    mine[3, 7, 1] = 97
    mine[30, 5, 2] = 0
    comparison = Comparison(mine, reference)
    assert (comparison.passed, comparison.count, comparison.worst, comparison.causes) == (True, 2, (5, 30), [])
    assert "x 5 to 7, y 3 to 30" in str(comparison)
    mine[0, 0, 0] = 103
    assert not Comparison(mine, reference).passed
    assert Comparison(mine, reference, tolerance=3).passed
    assert Comparison(mine, reference, matching=99).passed


@pytest.mark.parametrize(
    ("mine", "causes"),
    [
        (REFERENCE[::-1], ["flipped top"]),
        (REFERENCE[:, ::-1], ["mirrored left"]),
        (REFERENCE[::-1, ::-1], ["half turn"]),
        (REFERENCE.swapaxes(0, 1), ["transposed"]),
        (np.rot90(REFERENCE), ["counter-clockwise"]),
        (np.roll(REFERENCE, 1, axis=1), ["shifted by 1 pixel right"]),
        (np.roll(REFERENCE, (-1, -2), axis=(0, 1)), ["shifted by 2 pixels left and 1 pixel up"]),
        (REFERENCE[..., ::-1], ["order BGR"]),
        (REFERENCE[..., [1, 2, 0]], ["order GBR"]),
        (REFERENCE[::-1, :, ::-1], ["flipped top", "order BGR"]),
        (np.roll(REFERENCE[::-1], 1, axis=0), ["flipped top"]),
        (np.roll(REFERENCE[::-1], -1, axis=0), ["flipped top", "1 pixel up"]),
        (np.roll(REFERENCE[::-1], 1, axis=1), ["flipped top", "1 pixel right"]),
        (drawing(background=(0, 0, 0)), ["background is (0, 0, 0)"]),
        (drawing(background=(0, 0, 0))[::-1], ["background is (0, 0, 0)", "flipped top"]),
        (drawing(offset=0.5), ["along edges"]),
        (drawing(offset=0.5)[:, ::-1], ["mirrored left", "along edges"]),
        (drawing(triangles=0), ["nothing is drawn"]),
        (drawing(seed=2), ["outline differs"]),
        (np.where(DRAWN, REFERENCE // 2, REFERENCE), ["times the reference's"]),
        (np.where(np.arange(128)[:, None] // 10 == 6, np.uint8(BACKGROUND), REFERENCE), ["background shows"]),
        (REFERENCE >> 4, ["times the reference's"]),
        (np.where(DRAWN, REFERENCE - 6, REFERENCE), ["surface is darker"]),
        (np.where(DRAWN, ~REFERENCE, REFERENCE), ["colours inside are not"]),
        (np.where(DRAWN, ~REFERENCE, REFERENCE)[:, ::-1], ["outline is mirrored"]),
        (np.where(DRAWN & (np.arange(128)[:, None] // 10 == 6), ~REFERENCE, REFERENCE), ["depth test"]),
        (np.where(DRAWN & (np.arange(128)[:, None] % 9 == 0), np.uint8(0), REFERENCE), ["thin lines"]),
        (np.where(np.arange(128)[:, None] // 10 == 1, np.uint8(7), REFERENCE), ["should be skipped"]),
        (drawing(zoom=0.3), ["model is smaller"]),
        (np.round(255 * srgb.from_linear(REFERENCE / 255)).astype(np.uint8), ["brighter by a gamma"]),
    ],
)
def test_classic_causes_are_named_and_no_others(mine, causes):
    found = Comparison(mine, REFERENCE).causes
    assert len(found) == len(causes), found
    assert all(words in cause for words, cause in zip(causes, found, strict=True)), found


def test_the_picture_marks_just_the_differing_pixels():
    mine = REFERENCE.copy()
    mine[10:20, 30:35] ^= 128
    marked = np.ptp(Comparison(mine, REFERENCE).picture(), axis=2) > 0
    assert marked[10:20, 30:35].all()
    assert marked.sum() == 50


def test_alpha_counts_but_not_the_colour_under_none():
    clear, other = np.zeros((2, 4, 4, 4), np.uint8)
    other[..., 0] = 200
    assert Comparison(clear, other).passed
    assert not Comparison(clear, np.zeros((4, 4, 3), np.uint8)).passed


@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (2, 2), (7, 3)])
def test_tiny_pictures_get_a_report(shape):
    mine, reference = np.random.default_rng(0).integers(256, size=(2, *shape, 3), dtype=np.uint8)
    assert str(Comparison(mine, reference)).startswith("different")


def test_swapped_sizes_are_named():
    with pytest.raises(ValueError, match="128×100 against 100×128: width and height are swapped"):
        Comparison(REFERENCE[:100], REFERENCE[:, :100])
