import errno
import gzip
import io
import json
import os
import shlex
import signal
import subprocess
import sys
import time
from dataclasses import fields, replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import raster
from raster.options import Options
from viewer.cli import main
from viewer.commands.command_line import command_line
from viewer.paths import MODELS

MAIN = Path(__file__).parents[2] / "main.py"
WEDGE = "v 0 0 0\nv 2 0 0\nv 0 1 0\nv 0 0 3\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
SMALL = "--size 64x48"


@pytest.fixture(autouse=True)
def models(own_folder):
    Path("a.obj").write_text(WEDGE)


def run(line):
    return main(shlex.split(line))


def picture(line, name="out.png"):
    assert run(f"{line} -o {name}") == 0
    with Image.open(name) as image:
        return np.asarray(image.convert("RGBA"))


def test_help_lists_every_option_without_importing_numpy():
    result = subprocess.run([sys.executable, "-X", "importtime", MAIN, "--help"], capture_output=True, text=True)
    flags = [f"--{option.name.replace('_', '-')}" for option in fields(Options) if option.metadata["flag"]]
    assert [flag for flag in [*flags, "--no-shadows"] if flag not in result.stdout] == []
    assert "argparse" in result.stderr
    assert "numpy" not in result.stderr


def test_a_still_is_what_the_library_draws():
    assert (picture("a.obj") == raster.render("a.obj").color).all()


def test_flags_beat_the_scenes_look_which_beats_the_settings():
    Path("settings.toml").write_text('[render]\nbackground = "red"\nsize = "20x10"')
    Path("a.scene").write_text("cube c 1 1 1 window w size 30 20 c")
    assert picture("a.obj").shape == (10, 20, 4)
    assert picture("a.scene").shape == (20, 30, 4)
    assert picture("a.scene")[0, 0].tolist() == [255, 0, 0, 255]
    assert picture("a.scene --size 40x10 --background blue")[9, 39].tolist() == [0, 0, 255, 255]


def test_a_file_wins_over_a_bundled_name(capsys):
    assert run("cube --json") == 0
    assert json.loads(capsys.readouterr().out)["triangles"] == 12
    Path("cube").write_text("mine")
    assert run("cube --json") == 1


@pytest.mark.parametrize(
    ("flags", "camera"),
    [
        ("--eye 5 -1e0 6 --target 0 .5 1", raster.Camera.perspective((5, -1, 6), (0, 0.5, 1))),
        ("--eye 5 4 6 --fov 50 --up -z", raster.Camera.perspective((5, 4, 6), (1, 0.5, 1.5), (0, 0, -1), 50)),
        ("--eye 5 4 6 --target 0 0 0 --height 7", raster.Camera.orthographic((5, 4, 6), (0, 0, 0), height=7)),
        ("--eye 0 0 5 --target 0 0 0 --ortho --fov 90", raster.Camera.orthographic((0, 0, 5), (0, 0, 0), height=10)),
    ],
)
def test_camera_flags_give_the_still_and_an_animations_first_frame(flags, camera):
    scene = raster.load("a.obj")
    scene.up = camera.up
    expected = raster.render(scene, camera, size=(64, 48)).color
    assert (picture(f"a.obj {SMALL} {flags}") == expected).all()
    assert run(f"a.obj {SMALL} {flags} --frames 2 -o f%d.png") == 0
    assert (np.asarray(Image.open("f0.png").convert("RGBA")) == expected).all()


@pytest.mark.parametrize("flags", ["--view top", "--view left --ortho", "--fov 80", "--up z", "--eye 9 9 9 --ortho"])
def test_the_model_is_framed_whole(flags):
    alpha = picture(f"a.obj {SMALL} --background transparent {flags}")[..., 3]
    rows, columns = np.nonzero(alpha)
    assert 0 < rows.min() < rows.max() < 47
    assert 0 < columns.min() < columns.max() < 63
    assert max(np.ptp(rows) / 48, np.ptp(columns) / 64) > 0.5


@pytest.mark.parametrize(
    ("angles", "view"),
    [("--azimuth -90 --elevation 0", "left"), ("--azimuth 35", "three-quarter"), ("--view top --elevation 0", "front")],
)
def test_angles_are_those_of_the_named_views(angles, view):
    assert (picture(f"a.obj {SMALL} --up z {angles}") == picture(f"a.obj {SMALL} --up z --view {view}")).all()


@pytest.mark.parametrize("lens", ["", "--ortho"])
def test_zoom_scales_the_picture(lens):
    whole, half = (picture(f"a.obj --background transparent {lens} --zoom {zoom}")[..., 3].sum() for zoom in (1, 0.5))
    assert half / whole == pytest.approx(0.25, rel=0.02)


def test_a_name_that_starts_like_a_number_is_kept():
    Path("-1.obj").write_text(WEDGE)
    assert picture(f"-1.obj {SMALL}", "-2.png").shape == (48, 64, 4)


def test_standard_input():
    def piped(data, line):
        return subprocess.run([sys.executable, MAIN, "-", *line.split()], input=data, capture_output=True)

    assert piped(gzip.compress(WEDGE.encode()), f"{SMALL} -o piped.png").returncode == 0
    assert (np.asarray(Image.open("piped.png").convert("RGBA")) == picture(f"a.obj {SMALL}")).all()
    assert json.loads(piped(b"1 2 3\n4 5 6\n", "--format xyz --json").stdout)["points"] == 2
    assert piped(b"1 2 3\n", "--info").stderr.startswith(b"zoetrope: standard input: its contents do not tell")


def test_info_on_a_console_with_few_letters(monkeypatch):
    Path("a.obj").write_text(f"o é歯車\n{WEDGE}", encoding="utf-8")
    monkeypatch.setattr(sys, "stdout", console := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert run("a.obj --info") == 0
    assert b"\xe9\\u6b6f\\u8eca" in console.buffer.getvalue()


def test_a_closed_pipe_on_windows_is_quiet(monkeypatch, capsys):
    def write(_):
        monkeypatch.setattr(sys, "platform", "win32")
        raise OSError(errno.EINVAL, "Invalid argument")

    with monkeypatch.context() as patches:
        patches.setattr(sys.stdout, "write", write)
        assert run("a.obj --info") == 141
    assert capsys.readouterr().err == ""


def printed(name):
    scene = raster.load("a.obj")
    return command_line([name], scene, scene.default_camera((8, 8)), Options()).partition(" --eye")[0][9:]


@pytest.mark.parametrize("name", ["it's $(x).obj", "a\u3000b.obj", "caf\udce9 \x1b[2J'\\.obj"])
def test_a_shell_reads_the_printed_name_back(name):
    assert "\x1b" not in printed(name)
    assert subprocess.check_output(["bash", "-c", f"printf %s {printed(name)}".encode()]) == os.fsencode(name)


@pytest.mark.parametrize(
    ("name", "word"),
    [
        (r"C:\a\b.obj", r"C:\a\b.obj"),
        ("it's a&b.obj", '"it\'s a&b.obj"'),
        ("$(x).obj", '"`$(x).obj"'),
        ("a b\\", '"a b\\\\"'),
    ],
)
def test_the_printed_command_is_quoted_for_windows(monkeypatch, name, word):
    monkeypatch.setattr("viewer.commands.command_line.sys", SimpleNamespace(platform="win32"))
    assert printed(name) == word


def test_a_camera_in_the_file_is_used_on_request(shared):
    path = shared / "corpus/khronos-copies/2CylinderEngine.glb"
    scene = raster.load(path)
    assert (picture(f"{path} {SMALL} --camera 0") == raster.render(scene, scene.cameras[0], size=(64, 48)).color).all()


@pytest.mark.parametrize("name", ["a.obj", "fourcubes"])
@pytest.mark.parametrize(
    "camera",
    [
        raster.Camera.perspective((5.1, -1e-7, 16 / 3), (0.1, 0.2, 1), (0.3, 1, 0), 41.7),
        raster.Camera.orthographic((0, 9, 0), (0, 0, 0), (1, 0, 0), 5.5, near=-1, far=8.9),
        replace(raster.Camera.view3d((0.5, 0.5, -4), (0, 0, 1), (0, 1, 0), 2, 1, 2, 0, 9), shift=(0.1, -0.2)),
    ],
)
def test_the_printed_command_reproduces_a_view(name, camera):
    scene = raster.load(name if "." in name else MODELS / "fourcubes.scene")
    renderer = raster.Renderer(size=(70, 50), samples=16, background="0.1,0.2,0.33:white", edges=True)
    line = command_line([name], scene, camera, renderer.options_for(scene), "out.png")
    assert (picture(line.removeprefix("zoetrope ")) == renderer.render(scene, camera).color).all()


def test_npz_holds_the_arrays():
    assert run(f"a.obj {SMALL} -o a.npz") == 0
    frame = raster.render("a.obj", size=(64, 48), outputs=("depth", "ids", "normals"))
    with np.load("a.npz") as arrays:
        assert all((arrays[name] == getattr(frame, name)).all() for name in ("depth", "ids", "normals"))


def test_info_for_scripts(capsys):
    assert run("a.obj cube --info --json") == 0
    facts = json.loads(capsys.readouterr().out)
    assert (facts["triangles"], facts["objects"], facts["points"]) == (16, 2, 0)
    assert [node["name"] for node in facts["nodes"] if node["parent"] == 0] == ["a", "cube"]
    assert sum(node.get("triangles", 0) for node in facts["nodes"]) == 16


def test_info_for_people(capsys):
    Path("a.mtl").write_text("newmtl paint\x1b[2J\nKd 1 0 0\n")
    Path("a.obj").write_text(f"mtllib a.mtl\no wedge\nusemtl paint\x1b[2J\n{WEDGE}")
    assert run("a.obj --info") == 0
    text = capsys.readouterr().out
    for fact in ("triangles   4", "dimensions  2 x 1 x 3", "area        9", "#ff0000", "wedge  (4 triangles)"):
        assert fact in text
    assert "\x1b" not in text


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("gone.obj -o b.png", "gone.obj: No such file"),
        ("gone.obj -o gone/b.png", "gone/b.png: its folder does not exist"),
        ("gone.obj -o gone/deeper/%d.png", "its folder does not exist"),
        ("gone.obj -o b.tiff", "ends in .png"),
        ("comple", "did you mean 'compile'"),
        ("a.obj -o %04d.npz", "numbered frames end in .png"),
        ("a.obj -o a.obj", "ends in .png"),
        ("a.obj --shadow -o b.png", "did you mean '--shadows'"),
        ("a.obj --resolution 64x48 -o b.png", "no option --resolution; did you mean '--size'"),
        ("a.obj -o b.png --wireframe", "did you mean '--shading wireframe'"),
        ("a.obj -s 64 -o b.png", "did you mean '--size'"),
        ("a.obj --duration 3 -o b.gif", "did you mean '--frames'"),
        ("a.obj --spam -o b.png", "no option --spam\n"),
        ("a.obj --size 64 48 -o b.png", "--size 64x48"),
        ("a.obj --color 255 0 0 -o b.png", "--color 255,0,0"),
        ("a.obj -size=9x9 -o b.png", "did you mean '--size'"),
        ("a.obj --frames -3 -o b.gif", "not '-3'"),
        ("a.obj --elevation 91 -o b.png", "from -90 to 90"),
        ("a.obj --azimuth 0 --eye 1 2 3 -o b.png", "both place the camera"),
        ("a.obj --zoom 0 -o b.png", "above 0"),
        ("a.obj --format glb -o b.png", "is for standard input"),
        ("- -o thumbs/", "has no name"),
        ("a.obj --size 0x5 -o b.png", "--size: a size runs from 1"),
        ("a.obj --eye 1 nan 1 -o b.png", "--eye: expected a number"),
        ("a.obj --eye 1 1 1 --target 1 1 1 -o b.png", "same point"),
        ("a.obj --fov 0 -o b.png", "between 0 and 180"),
        ("a.obj --view side -o b.png", "a view is one of"),
        ("a.obj --camera 0 -o b.png", "the file has none"),
        ("a.obj --frames 9 -o b.png", "--frames is for an animation"),
        ("a.obj --frames 0 -o b.gif", "from 1 up"),
        ("a.obj --fps 0 -o b.gif", "fps runs from"),
        ("a.obj --motion gone.toml -o b.gif", "gone.toml: No such file"),
        ("a.obj --jobs 2 -o b.png", "--jobs is for a batch"),
        ("a.obj --assets gone -o b.png", "not a folder"),
        (". -o b.png", "is a folder"),
        ("a.obj --info -o b.png", "takes no -o"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(capsys, line, message):
    assert run(line) in (1, 2)
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err
    assert os.listdir() == ["a.obj"]


@pytest.mark.parametrize("flags", ["--fps 0", "--motion wobble", "--ellipse 0", "--view side", "--fov 0"])
def test_a_mistake_in_the_flags_has_status_2_before_any_model_is_read(flags):
    assert run(f"gone.obj {flags} -o b.gif") == 2


@pytest.mark.parametrize("output", ["my%20duck.png", "100%done.png", "my%20duck.gif"])
def test_a_percent_sign_alone_does_not_ask_for_numbered_frames(output):
    assert run(f"a.obj --size 8x8 -o {output}") == 0
    assert set(os.listdir()) == {"a.obj", output}


@pytest.mark.parametrize("output", ["skin7.png", "link.png", "skin%d.png"])
def test_an_output_never_replaces_a_texture(capsys, output):
    Path("a.mtl").write_text("newmtl m\nmap_Kd skin7.png\n")
    Path("a.obj").write_text("mtllib a.mtl\nusemtl m\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n")
    Image.new("RGB", (2, 2)).save("skin7.png")
    os.symlink("skin7.png", "link.png")
    assert run(f"a.obj -o {output}") == 1
    assert "would replace an input" in capsys.readouterr().err
    assert Image.open("skin7.png").size == (2, 2)


@pytest.mark.parametrize(("locked", "message"), [("b.png", "it is read-only"), ("", "its folder is read-only")])
def test_a_read_only_output_is_refused_before_the_model_is_read(capsys, monkeypatch, tmp_path, locked, message):
    Path("b.png").touch()
    # Permissions do not bind root, who runs many a CI.
    monkeypatch.setattr(os, "access", lambda path, mode: Path(path) != tmp_path / locked)
    assert run("gone.obj -o b.png") == 1
    assert capsys.readouterr().err == f"zoetrope: b.png: {message}\n"


def test_a_warning_is_one_line_and_the_model_shows(capsys):
    Path("a.obj").write_text(f"mtllib gone.mtl\nusemtl m\n{WEDGE}")
    assert run(f"a.obj {SMALL} -o b.png") == 0
    (line,) = [line for line in capsys.readouterr().err.splitlines() if "compiling" not in line]
    assert line.startswith("zoetrope: warning: ")
    assert "gone.mtl" in line


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_stopping_the_program_leaves_the_earlier_gif(stop):
    assert run(f"a.obj {SMALL} --frames 2 -o a.gif") == 0
    before = Path("a.gif").read_bytes()
    command = [sys.executable, MAIN, "a.obj", "--frames", "99999", "-o", "a.gif"]
    # A shell starts a background job, which these tests may be, with Ctrl+C ignored.
    heed = lambda: signal.signal(stop, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed) as process:
        while process.poll() is None and not any(draft.stat().st_size for draft in Path().glob(".*.part")):
            time.sleep(0.02)
        process.send_signal(stop)
        assert process.communicate()[1] == "zoetrope: interrupted\n"
    assert process.returncode == 130
    assert (sorted(os.listdir()), Path("a.gif").read_bytes()) == (["a.gif", "a.obj"], before)


INTERRUPT_A_FINALIZER = """import time, viewer.cli, viewer.commands.show
class Interrupted:
    def __del__(self):
        raise KeyboardInterrupt
def work(words):
    Interrupted()
    for _ in range(1000):
        time.sleep(0.01)
    return 0
viewer.commands.show.main = work
viewer.cli.run()
"""


def test_an_interruption_inside_a_finalizer_is_not_lost():
    result = subprocess.run([sys.executable, "-c", INTERRUPT_A_FINALIZER], cwd=MAIN.parent, capture_output=True)
    assert (result.returncode, result.stderr) == (130, b"zoetrope: interrupted\n")
