import runpy
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch):
    def run(name, *arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr("sys.argv", [name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return {path.stem: np.asarray(Image.open(path).convert("RGB")) for path in tmp_path.iterdir()}

    return run


def box(mask):
    rows, columns = np.nonzero(mask)
    return columns.min(), rows.min(), columns.max(), rows.max()


@pytest.mark.parametrize("name", sorted(path.name for path in EXAMPLES.glob("*.py")))
def test_every_example_draws_something(run, name):
    pictures = run(name)
    assert pictures
    for picture in pictures.values():
        assert 0.01 < (picture != picture[0, 0]).any(axis=2).mean() < 0.9


def test_the_plan_view_is_a_square_and_a_triangle_and_twelve_steps_come_round(run):
    pictures = run("parallel_camera.py")
    drawn = (pictures["parallel-00"] != 255).any(axis=2)
    assert box(drawn[:, 250:]) == (100, 200, 200, 300)
    assert drawn[:, 250:].sum() == 101 * 101
    assert box(drawn[:, :250]) == (50, 100, 150, 300)
    # Each row is as wide as the triangle there, with the outline's pixel at each end.
    assert drawn[100:301, :250].sum(axis=1) == pytest.approx(np.arange(201) / 2 + 1, abs=1)
    assert len({picture.tobytes() for picture in pictures.values()}) == 12
    assert (pictures["parallel-12"] == pictures["parallel-00"]).all()


def test_the_z_buffer_example_fills_the_view_in_group_colours(run):
    pictures = run("z_buffer.py")
    color, depth = pictures["z-buffer-color"], pictures["z-buffer-depth"]
    assert color.shape == (800, 800, 3)
    left, top, right, bottom = box(color.any(axis=2))
    assert 750 < max(right - left, bottom - top) < 799
    colors = np.unique(color[::4, ::4].reshape(-1, 3), axis=0)
    assert colors == pytest.approx(
        255 * np.array([(0, 0, 0), (0.2, 0.45, 0.9), (0.9, 0.2, 0.2), (0.9, 0.9, 0.85)]), abs=1
    )
    assert (depth.any(axis=2) == color.any(axis=2)).all()
    assert len(np.unique(depth)) > 200


def test_the_z_buffer_example_takes_the_biplane(run, shared):
    color = run("z_buffer.py", shared / "corpus/course/byu-c/biplane.dat")["z-buffer-color"]
    left, top, right, bottom = box(color.any(axis=2))
    assert 750 < max(right - left, bottom - top) < 799


def test_the_view3d_example_prints_the_published_pixels(run, capsys):
    run("view3d_cube.py")
    printed = capsys.readouterr().out
    assert "(0, 0, 0) lands on (75, 75)" in printed
    assert "(1, 1, 1) lands on (30, 30)" in printed
