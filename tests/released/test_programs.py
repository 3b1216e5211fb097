"""Programs and commands from the manual of 0.1.0. Those in programs/ are its samples, and must never be edited."""

import json
import runpy
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from viewer.cli import main

HERE = Path(__file__).parent
PROGRAMS = {
    "animation": ["a.gif", "bob.webp", "grow.gif"],
    "courses": ["cube.png", "triangle.ppm", "view.png"],
    "formats": [],
    "gz-application": ["gz.ppm"],
    "library": ["cart-2.png", "cart.gif", "cart.npz", "cubes.png", "depth-2.npy"],
    "readme": ["island.png"],
    "scene-language": ["car.scene"],
}
"""And files that each writes."""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copytree(HERE.parents[1] / "models", tmp_path / "models")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ZOETROPE_SETTINGS", str(tmp_path / "settings.toml"))
    return tmp_path


@pytest.mark.filterwarnings("error::raster.ModelWarning")
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_runs(name, folder, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", [name])
    runpy.run_path(str(HERE / "programs" / f"{name}.txt"), run_name="__main__")
    assert [file for file in PROGRAMS[name] if not (folder / file).exists()] == []
    assert PROGRAMS[name] or capsys.readouterr().out == "18\n"


@pytest.mark.parametrize(
    ("line", "written", "size", "frames"),
    [
        ("cube -o a.jpg --shadows --ground --no-ao --background 1,1,1", "a.jpg", (800, 600), 1),
        ("cube pyramid -o a.ppm --size 40x30 --view top --ortho --edges --grid --cull none", "a.ppm", (40, 30), 1),
        ("cube -o a.png --size 40x30 --eye 3 -3 2 --up -z --fov 50 --shift .1 -.1 --aspect 2", "a.png", (40, 30), 1),
        ("cube -o a.gif --size 40x30 --ellipse 2", "a.gif", (40, 30), 100),
        ("cube -o a.webp --size 40x30 --background transparent --frames 6 --fps 30", "a.webp", (40, 30), 6),
        ("cube -o frames/%04d.png --size 40x30 --motion dolly-zoom --frames 3", "frames/0002.png", (40, 30), 1),
        ("models -o thumbs/ --format webp --frames 3 --jobs 1", "thumbs/cube.dat.webp", (256, 256), 3),
    ],
)
def test_a_command_writes_the_same_file(line, written, size, frames):
    assert main(shlex.split(line)) == 0
    with Image.open(written) as image:
        assert (image.size, getattr(image, "n_frames", 1)) == (size, frames)


def test_arrays_and_json_keep_their_keys(capsys):
    assert main(["fourcubes", "-o", "a.npz"]) == main(["fourcubes", "--json"]) == 0
    arrays = {"color", "depth", "ids", "normals", "triangles", "paths", "K", "world_to_camera", "orthographic"}
    with np.load("a.npz") as saved:
        assert set(saved) == arrays
    info = json.loads(capsys.readouterr().out)
    counts = {"version": 1, "triangles": 48, "lines": 0, "points": 0, "objects": 4, "meshes": 2, "area": 96}
    assert {key: info[key] for key in counts} == pytest.approx(counts)
    assert {"files", "bounds", "dimensions", "up", "cameras"} <= info.keys()
    assert {"name", "color", "maps", "objects"} <= info["materials"][0].keys()
    assert {"name", "parent", "depth", "visible", "triangles", "material"} <= info["nodes"][-1].keys()
