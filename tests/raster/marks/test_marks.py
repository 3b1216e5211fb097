import itertools
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import raster
from raster.camera.framing import VIEWS
from raster.camera.transforms import rotate, scale, translate
from raster.marks.painting import paint
from raster.marks.shapes import Box, Plate, Strokes, Text
from raster.marks.sight import page_over
from raster.marks.units import length_text
from tests.raster.measuring.solids import scene_of
from tests.raster.measuring.test_snapping import BLOCK, words


@pytest.mark.parametrize("seed", range(4))
def test_labels_neither_meet_nor_leave_the_page(seed):
    page, _ = page_over((400, 300))
    page.caption("a title")
    for number, at in enumerate(np.random.default_rng(seed).beta(0.5, 0.5, (25, 2)) * page.size):
        page.label(f"label {number}" + " long" * 200 * (number == 3), at)
    boxes = [shape.box for shape in page.shapes() if isinstance(shape, Plate)]
    assert len(boxes) == 26 and all(page.holds(box[:2]) and page.holds((box.right, box.bottom)) for box in boxes)
    for a, b in itertools.combinations(boxes, 2):
        assert a.right <= b.left or b.right <= a.left or a.bottom <= b.top or b.bottom <= a.top


@pytest.mark.parametrize(
    ("segment", "area"),
    [
        ((10, 10, 70, 90, 3, 0), 300 + np.pi * 1.5**2),
        ((50, 50, 50, 50, 20, 0), np.pi * 100),
        ((9, 9, 39, 49, 20, 1), 500),
    ],
    ids=["line", "dot", "arrowhead"],
)
def test_a_stroke_covers_its_area_and_keeps_its_colour_over_nothing(segment, area):
    pixels = np.zeros((100, 100, 4), np.uint8)
    paint(pixels, [Strokes(Box(0, 0, 100, 100), (segment, segment), (200, 100, 0))])
    assert pixels[..., 3].sum() / 255 == pytest.approx(area, rel=0.02)
    assert (pixels[pixels[..., 3] > 0, :3] == (200, 100, 0)).all()


def test_a_label_follows_its_node_and_is_not_drawn_behind_the_eye():
    scene, camera = scene_of(BLOCK, translate(-6, 0, 0)), raster.Camera.perspective((0, -40, 0), (0, 0, 0), (0, 0, 1))
    plain = raster.render(scene, camera)
    scene.marks = [raster.Label("corner", (4, 0, 2), on="part", color="red"), raster.Label("behind", (0, -50, 0))]
    frame = raster.render(scene, camera)
    x, y = camera.project((-2, 0, 2), frame.size).astype(int)
    assert words(frame) == ["corner"] and frame.color[y, x].tolist() == [255, 0, 0, 255]
    assert np.array_equal(frame.depth, plain.depth)


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("orthographic", [False, True])
@pytest.mark.parametrize("size", [(256, 256), (900, 400)])
def test_dimensions_are_of_the_axes_in_view_and_fit_the_picture(view, orthographic, size):
    scene = scene_of(BLOCK)
    scene.metres_per_unit, scene.look = 0.01, {"dimensions": True, "background": "transparent"}
    frame = raster.render(scene, scene.framed(size, view, orthographic=orthographic), size=size)
    end_on = {"front": 30, "back": 30, "left": 40, "right": 40, "top": 20, "bottom": 20}.get(view)
    assert words(frame) == [f"{side} mm" for side in (40, 30, 20) if side != end_on]
    alpha = frame.color[..., 3]
    assert not (alpha[[0, -1]].any() or alpha[:, [0, -1]].any()) and (alpha[frame.ids < 0] > 0).sum() > 1000


@pytest.mark.parametrize("azimuth", range(0, 360, 17))
def test_dimension_lines_keep_off_the_model(azimuth):
    scene = scene_of(BLOCK, scale(3, 1, 1))
    scene.look = {"dimensions": True}
    camera = scene.framed((800, 600), (azimuth, 22))
    marked, plain = (raster.render(scene, camera, dimensions=each) for each in (True, False))
    assert len(words(marked)) == 3 and (marked.color != plain.color).any(axis=2)[plain.ids >= 0].sum() < 100


@pytest.mark.parametrize("options", [{}, {"section": "x"}])
def test_dimensions_turn_with_a_spin(options):
    scene = scene_of(BLOCK)
    spun = raster.Renderer(**options).shown(scene.snapshot()).moved(scene.root_edge, rotate(70, (0, 0, 1)))
    assert words(
        raster.render(spun, raster.Camera.perspective((20, -30, 20), (0, 0, 0), (0, 0, 1)), dimensions=True, units="in")
    ) == ["4 in", "3 in", "2 in"]


@pytest.mark.parametrize("motion", ["orbit", "spin"])
def test_a_recording_leaves_room_for_dimensions(tmp_path, motion):
    options = {"size": (300, 240), "dimensions": True, "background": "transparent"}
    raster.record(scene_of(BLOCK, scale(3, 1, 1)), tmp_path / "%d.png", motion, frames=7, **options)
    for file in tmp_path.iterdir():
        pixels = np.asarray(Image.open(file).convert("RGBA"))
        assert (
            not (pixels[[0, -1], :, 3].any() or pixels[:, [0, -1], 3].any()) and (pixels[..., :3] == 255).all(2).any()
        )


@pytest.mark.parametrize("scene", [raster.Scene(), raster.Mesh([(1, 1, 1)]), raster.Mesh(np.eye(3), [(0, 1)])])
@pytest.mark.parametrize("size", [(1, 1), (40, 9)])
def test_dimensions_of_next_to_nothing(scene, size):
    assert raster.render(scene, dimensions=True, size=size).color.shape == (*size[::-1], 4)


@pytest.mark.parametrize(
    ("length", "metres", "text"),
    [
        (0.0125, 1, "12.5 mm"),
        (2400, 0.001, "2400 mm"),
        (12345.678, 0.01, "123.46 m"),
        (1.65, 1, "1.65 m"),
        (8.0001, 0.001, "8 mm"),
        (25000, 1, "25 km"),
        (3, 1e-6, "3 µm"),
        (0.4375, 0.0254, "0.4375 in"),
        (8, 0.3048, "8 ft"),
        (0, 1, "0 mm"),
        (123456.7, None, "123457"),
        (99.99999, None, "100"),
    ],
)
def test_lengths_are_written_in_a_unit_that_suits_them(length, metres, text):
    assert length_text(np.float64(length), metres) == text


def test_text_from_a_file_stays_one_printable_line_each():
    page, _ = page_over((400, 300))
    page.label("a\x1b[2J\tb\r\nc", (50, 50))
    assert [shape.words for shape in page.shapes() if isinstance(shape, Text)] == ["a [2J b", "c"]


def test_a_picture_with_no_marks_imports_none():
    script = "import raster, sys; raster.render(raster.Mesh([(0, 0, 0)]), size=(4, 4)); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "raster.pipeline" in modules and "raster.marks" not in modules and "raster.measuring" not in modules
