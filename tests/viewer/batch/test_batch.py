import glob
import gzip
import logging
import os
import re
import shlex
import signal
import subprocess
import sys
import time
import tracemalloc
import zipfile
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import raster
from raster.output.atomic import drafted
from viewer.batch.ledger import Ledger
from viewer.batch.task import Task, perform
from viewer.cli import main
from viewer.commands.picture import Recipe
from viewer.commands.view import View
from viewer.settings import load_settings

ROOT = Path(__file__).parents[3]
OBJ = "v 0 0 0\nv 2 0 0\nv 0 1 0\nf 1 2 3\n"
OFF = "OFF\n3 1 0\n0 0 0\n1 0 0\n0 3 0\n3 0 1 2\n"


@pytest.fixture(autouse=True)
def models(own_folder):
    put({"in/a.obj": OBJ, "in/a.off": OFF, "in/deep/er/B.OBJ": OBJ})


@pytest.fixture
def batch(capsys):
    def run(line="in -o out/"):
        status = main(shlex.split(line))
        lines = capsys.readouterr().err.replace("zoetrope: ", "").splitlines()
        return status, [line for line in lines if not line.startswith("compiling")]

    return run


def put(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def made():
    return sorted(str(path.relative_to("out")) for path in Path("out").rglob("*.*") if path.suffix != ".jsonl")


def test_mirrors_the_tree_and_takes_only_models(batch):
    put({"in/x.scene": "cube c 1 1 1", "in/notes.txt": "", "in/._a.obj": "\0", "in/.git/c.obj": OBJ})
    assert batch() == (0, ["3 made, 0 up to date, 0 failed"])
    assert made() == ["a.obj.png", "a.off.png", "deep/er/B.OBJ.png"]
    expected = raster.render("in/a.off", size=(256, 256)).color
    assert (np.asarray(Image.open("out/a.off.png").convert("RGBA")) == expected).all()


def test_named_files_never_collide_and_a_named_scene_is_drawn(batch):
    put({"in/deep/a.obj": OBJ, "in/x.scene": "cube c 1 1 1"})
    line = "in/a.obj in/deep/a.obj ./in/a.obj in/x.scene cube -o out --format gif --frames 3 --size 20x10"
    assert batch(line)[0] == 0
    assert made() == ["a.obj.gif", "cube.dat.gif", "deep/a.obj.gif", "x.scene.gif"]
    with Image.open("out/x.scene.gif") as gif:
        assert (gif.size, gif.n_frames) == ((20, 10), 3)


@pytest.mark.parametrize("name", ["my%20duck.obj", "part%2d1.obj", "%04d.obj"])
def test_a_models_name_is_never_a_pattern_for_frames(batch, name):
    put({f"odd/{name}": OBJ})
    assert batch("odd -o out/")[0] == 0
    assert made() == [f"{name}.png"]


def test_an_output_that_cannot_be_a_folder_is_named(batch, monkeypatch):
    assert batch("in -o in/a.obj/") == (1, ["in/a.obj: it is a file, and a batch's output is a folder"])
    # The tests may run as root, to whom nothing is read-only.
    monkeypatch.setattr(os, "access", lambda *_: False)
    assert batch() == (1, ["out: the folder is read-only"])


def test_redoes_only_what_is_stale(batch):
    put({"in/a.obj": f"mtllib a.mtl\nusemtl m\n{OBJ}", "in/a.mtl": "newmtl m\nKd 1 0 0"})
    batch()
    assert batch("in -o out/ --jobs 1 --threads 1")[1] == ["0 made, 3 up to date, 0 failed"]
    put({"in/a.mtl": "newmtl m\nKd 0 0.5 0"})
    os.remove("out/a.off.png")
    with open("out/.zoetrope-done.jsonl", "a") as ledger:
        ledger.write('[1, 2]\n["cut sho')
    assert batch()[1] == ["2 made, 1 up to date, 0 failed"]
    assert batch()[1] == ["0 made, 3 up to date, 0 failed"]
    assert batch("in -o out/ --view top")[1] == ["3 made, 0 up to date, 0 failed"]


def test_a_picture_follows_its_environment(batch):
    line = "in/a.obj -o out/ --environment sky.hdr --size 16x16"
    assert batch(line) == (1, ["sky.hdr: No such file or directory"])
    for exponent in (128, 130):
        Path("sky.hdr").write_bytes(
            b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 4\n" + bytes([99, 99, 99, exponent]) * 8
        )
        assert batch(line) == (0, ["1 made, 0 up to date, 0 failed"])
    assert batch(line) == (0, ["0 made, 1 up to date, 0 failed"])


def test_bad_files_are_listed_at_the_end_and_the_rest_are_made(batch):
    put({"in/bad.off": OFF[:-9], "in/bare.obj": f"mtllib gone.mtl\nusemtl m\n{OBJ}", "secret.obj": OBJ})
    os.symlink("../secret.obj", "in/leak.obj")
    os.symlink("a.obj", "in/twin.obj")
    status, (warning, *failures, summary) = batch()
    assert (status, summary) == (1, "5 made, 0 up to date, 2 failed")
    assert warning.startswith("warning: in/bare.obj")
    assert [failure[:18] for failure in failures] == ["failed: in/bad.off", "failed: in/leak.ob"]
    assert "leak.obj.png" not in made()


def test_a_folder_with_no_models_is_an_error(batch):
    os.mkdir("empty")
    status, (line,) = batch("empty -o out/")
    assert (status, line[:22]) == (1, "empty: found no models")


def test_a_worker_keeps_nothing_of_a_finished_task():
    points = np.random.default_rng(0).random((6000, 3))
    put({"in/big.obj": "".join(f"v {x} {y} {z}\n" for x, y, z in points) + "f 1 2 3\nf 4 5 6000\n" * 1000})
    task = Task(os.path.abspath("in/big.obj"), os.path.abspath("a.png"))
    recipe = Recipe(load_settings().with_flags({"size": "16x16"}), View())
    assert perform(task, recipe).error is None
    tracemalloc.start()
    held = [(perform(task, recipe), tracemalloc.get_traced_memory()[0])[1] for _ in range(22)]
    tracemalloc.stop()
    assert held[-1] - held[1] < points.nbytes


@pytest.fixture
def on_opening(tmp_path, monkeypatch):
    """Has any Python started from now on run this expression on opening in/a.off."""

    def arrange(expression):
        hook = f'lambda event, args: event == "open" and str(args[0]).endswith("a.off") and ({expression})'
        put({"site/sitecustomize.py": f"import os, sys, time\nsys.addaudithook({hook})"})
        monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path / "site"), str(ROOT)]))

    return arrange


DIE = "os.kill(os.getpid(), 9)"


def test_a_dead_worker_is_replaced_and_its_task_done_again(batch, on_opening):
    on_opening(f"os.path.exists('died') or os.mkdir('died') or {DIE}")
    assert batch("in -o out/ --jobs 1") == (0, ["3 made, 0 up to date, 0 failed"])
    assert os.path.exists("died")


def test_a_model_that_hangs_is_given_up(batch, on_opening):
    on_opening("time.sleep(600)")
    status, lines = batch("in/a.off in/a.obj -o out/ --jobs 1 --timeout 3")
    assert (status, made()) == (1, ["a.obj.png"])
    assert lines[0] == "failed: in/a.off: it took more than the limit of 3 seconds; --timeout allows more"


def test_a_model_that_kills_its_worker_fails_alone(batch, on_opening):
    on_opening(DIE)
    assert batch() == (1, ["failed: in/a.off: its worker died twice (killed)", "2 made, 0 up to date, 1 failed"])


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM, signal.SIGHUP])
def test_a_stopped_run_resumes(batch, stop):
    put({f"in/{number}.obj": OBJ for number in range(40)})
    line = "in -o out/ --format gif --frames 8 --size 64x64"
    with subprocess.Popen([sys.executable, ROOT / "main.py", *line.split()], start_new_session=True) as process:
        ledger = Path("out/.zoetrope-done.jsonl")
        while process.poll() is None and not (ledger.exists() and ledger.stat().st_size):
            time.sleep(0.005)
        os.killpg(process.pid, stop)
    done = ledger.read_text().count("\n")
    assert 0 < done < 43
    assert stop == signal.SIGKILL or not list(Path("out").rglob("*.part"))
    assert batch(line) == (0, [f"{43 - done} made, {done} up to date, 0 failed"])
    assert len(made()) == 43


def test_two_batches_into_one_folder_leave_each_other_alone(batch, monkeypatch):
    put({"other/c.obj": OBJ})
    assert batch("other -o out/")[0] == 0
    note = Ledger.note

    def after_another_batch(ledger, outcome):
        monkeypatch.setattr(Ledger, "note", note)
        with open("out/.zoetrope-done.jsonl", "a") as file:
            file.write("a line that has the other batch write the file anew\n")
        assert batch("other -o out/")[0] == 0
        note(ledger, outcome)

    monkeypatch.setattr(Ledger, "note", after_another_batch)
    with drafted("out/a.obj.png") as draft:
        draft.touch()
        assert batch()[0] == 0
        assert draft.exists()
        assert batch()[1] == ["0 made, 3 up to date, 0 failed"]


def test_archives_are_drawn_or_named(batch):
    with zipfile.ZipFile("in/c.zip", "w") as good, zipfile.ZipFile("in/photos.zip", "w") as bad:
        good.writestr("c/c.obj", OBJ)
        bad.writestr("a.jpg", "")
    Path("in/d.off.gz").write_bytes(gzip.compress(OFF.encode()))
    put({"in/e.rar": "Rar!", "in/log.txt.gz": ""})
    status, (warning, failure, _) = batch()
    assert (status, warning.endswith("in/e.rar: only .zip and .gz archives are opened; unpack it first")) == (1, True)
    assert failure.startswith("failed: in/photos.zip: the archive holds no model")
    assert {"c.zip.png", "d.off.gz.png"} < set(made())


def textured(path, texture):
    obj = "mtllib skin.mtl\nusemtl m\nv 0 0 0\nv 2 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n"
    put({path: obj.replace("skin", Path(path).stem), Path(path).with_suffix(".mtl"): f"newmtl m\nmap_Kd {texture}\n"})


def red(path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (2, 2), "red").save(path, "PNG")


def is_red(picture):
    colors = np.asarray(Image.open(picture).convert("RGB")).astype(int)
    return (colors[..., 0] - colors[..., 1]).max() > 80


def test_a_picture_is_made_again_when_its_missing_texture_comes(batch):
    places = ["up/0/wood.png", "up/1/textures/wood.png", "up/2/Maps/WOOD.PNG", "more/deep/w3.png", "up/textures/w4.png"]
    names = [r"C:\Users\me\wood.png", "wood.png", "maps/wood.png", "../deep/w3.png", "w4.png"]
    for number, name in enumerate(names):
        textured(f"up/{number}/a.obj", name)
    os.mkdir("more")
    line = "up -o out/ --assets more --size 32x32"
    assert batch(line)[1][-1] == "5 made, 0 up to date, 0 failed"
    put({"up/0/notes.txt": ""})
    assert batch(line)[1] == ["0 made, 5 up to date, 0 failed"]
    for place in places:
        red(place)
    assert batch(line)[1] == ["5 made, 0 up to date, 0 failed"]
    assert all(is_red(f"out/{number}/a.obj.png") for number in range(5))
    assert batch(line)[1] == ["0 made, 5 up to date, 0 failed"]


@pytest.fixture
def uploads():
    textured("up/bob/part.obj", "private.png")
    red("up/bob/private.png")
    put({"up/alice/own.obj": OBJ})


def from_a_shell(*patterns):
    return " ".join(name for pattern in patterns for name in sorted(glob.glob(pattern))) + " -o out/ --size 32x32"


def pictures():
    return {Path(name).name.removesuffix(".png"): is_red(f"out/{name}") for name in made()}


@pytest.mark.parametrize(
    "given", ["up", "up/*", "up/alice/*", "up/*/*.obj", "up/alice/*/*.obj up/alice/own.obj", "up in"]
)
def test_a_link_gets_no_picture_of_anothers_model(batch, uploads, given):
    links = {"alice/mine.obj": "../bob/part.obj", "alice/dir": "../bob", "loose.obj": "bob/part.obj", "mine": "bob"}
    for link, target in links.items():
        os.symlink(target, f"up/{link}")
    status, lines = batch(from_a_shell(*given.split()))
    assert (status, "links to another folder" in lines[0]) == (1, True)
    assert not [name for name in made() if re.search("mine|loose|dir", name)]
    assert "own.obj" in pictures()


def test_a_picture_is_not_written_through_a_link(batch, uploads):
    os.symlink("../bob/private.png", "up/alice/own.obj.png")
    assert batch("up -o up/")[1][0] == "failed: up/alice/own.obj: a link is in its picture's place"
    assert Image.open("up/bob/private.png").size == (2, 2)


def test_a_link_to_a_folder_is_followed_if_it_stays_home_or_is_asked_for(batch, uploads):
    os.symlink("../bob", "up/alice/dir")
    os.symlink("in", "home")
    assert batch("up/alice/dir -o out/") == (
        1,
        [
            "failed: up/alice/dir: it links to another folder than its own; dir/ follows it",
            "0 made, 0 up to date, 1 failed",
        ],
    )
    assert batch("up/alice/dir/ -o out/")[0] == batch("home -o out/")[0] == 0


@pytest.mark.parametrize("given", ["up", "up/*.obj", "up in"])
def test_a_loose_model_reads_folders_of_side_files_and_no_uploaders(batch, uploads, given):
    names = {
        "a": "bob/private.png",
        "b": r"C:\BOB\private.png",
        "bob": "bob/private.png",
        "c": "maps/../bob/private.png",
    }
    for model, texture in (names | {"fair": "Maps/own.png", "near": "near.png"}).items():
        textured(f"up/{model}.obj", texture)
    for texture in ("up/Maps/own.png", "up/near.png"):
        red(texture)
    assert "may be another uploader's" in "".join(batch(from_a_shell(*given.split()))[1])
    assert {name for name, shows in pictures().items() if shows} - {"part.obj"} == {"fair.obj", "near.obj"}


def test_an_uploader_named_like_a_folder_of_side_files_keeps_their_own(batch):
    for uploader in ("textures", "Data"):
        textured(f"up/{uploader}/part.obj", "private.png")
        red(f"up/{uploader}/private.png")
    textured("up/alice/beside.obj", "../textures/private.png")
    textured("up/alice/bare.obj", "private.png")
    textured("up/loose.obj", "data/private.png")
    for given in ("up", "up/alice/*"):
        batch(from_a_shell(given))
        assert {name for name, shows in pictures().items() if shows} == {"part.obj"}


def test_side_files_that_a_shell_names_are_passed_over(batch, uploads):
    assert batch(from_a_shell("up/bob/*")) == (0, ["1 made, 0 up to date, 0 failed"])
    assert batch("up/bob/part.obj up/bob/lost.png -o out/")[0] == 1


def test_a_picture_does_not_replace_another_models_texture(batch):
    textured("in/scan.obj", "a.off.png")
    for name in ("in/a.off.png", "in/a.obj.png"):
        red(name)
    for summary in ("3 made, 0 up to date, 1 failed", "0 made, 3 up to date, 1 failed"):
        assert batch("in -o in/")[1] == ["failed: in/a.off.png: the output would replace an input", summary]
        assert is_red("in/a.off.png") and is_red("in/scan.obj.png") and not is_red("in/a.obj.png")


def test_a_folder_of_one_persons_models_may_name_folders_after_them(batch):
    textured("mine/chair.obj", "chair/wood.png")
    red("mine/chair/wood.png")
    batch(from_a_shell("mine"))
    assert pictures() == {"chair.obj": True}


def test_a_scene_file_is_confined_like_a_model(batch, uploads):
    textured("up/alice/thief.obj", "../bob/private.png")
    os.symlink("../bob/part.obj", "up/alice/.link.obj")
    scenes = {
        "above": 'mesh m "../bob/part.obj"',
        "absolute": f'mesh m "{os.path.abspath("up/bob/part.obj")}"',
        "assets": 'mesh m "thief.obj" assets "../bob"',
        "link": 'mesh m ".link.obj"',
        "nested": 'mesh m "above.scene"',
        "own": 'mesh m "own.obj"',
    }
    put({f"up/alice/{name}.scene": text for name, text in scenes.items()})
    assert batch(from_a_shell("up/alice/*"))[0] == 1
    assert pictures() == {"own.obj": False, "own.scene": False, "thief.obj": False}
    assert main(["up/alice/above.scene", "-o", "alone.png"]) == 0
    assert is_red("alone.png")


@pytest.fixture
def cluster(tmp_path, on_opening):
    distributed = pytest.importorskip("distributed")
    import dask

    on_opening(DIE)
    with (
        dask.config.set({"temporary-directory": str(tmp_path)}),
        distributed.LocalCluster(
            n_workers=1,
            threads_per_worker=2,
            processes=False,
            protocol="tcp",
            host="127.0.0.1",
            dashboard_address=None,
            silence_logs=logging.CRITICAL,
        ) as running,
    ):
        yield running


def test_a_real_cluster_makes_the_same_pictures_and_outlives_a_deadly_model_and_a_lost_task(
    batch, cluster, monkeypatch
):
    from distributed import Client

    put({"in/bad.obj": "f 1 2 3"})
    submit, sent = Client.submit, []

    def losing_the_first(client, *call, **options):
        future = submit(client, *call, **options)
        sent.append(call[0])
        if len(sent) == 1:
            future.cancel()
        return future

    monkeypatch.setattr(Client, "submit", losing_the_first)
    status, lines = batch(f"in -o out/ --cluster {cluster.scheduler_address}")
    assert (status, lines[-1], len(sent)) == (1, "2 made, 0 up to date, 2 failed", 5)
    assert lines[-3] == "failed: in/a.off: its worker died twice (killed)"
    assert lines[-2].startswith("failed: in/bad.obj")
    expected = raster.render("in/a.obj", size=(256, 256)).color
    assert (np.asarray(Image.open("out/a.obj.png").convert("RGBA")) == expected).all()
    # The scheduler unpickles the function, and may not have our package.
    script = "import pickle, sys; sys.modules.update(viewer=None, raster=None); pickle.load(sys.stdin.buffer)"
    subprocess.run([sys.executable, "-c", script], input=import_module("cloudpickle").dumps(sent[0]), check=True)


def test_a_warning_is_given_once_for_a_model(batch):
    put({"in/x.scene": "cube c 1 1 1 spin 4 0 1 0"})
    status, lines = batch("in/x.scene -o out/ --size 8 --explode 1 --time 0.5")
    assert (status, sum("nothing comes apart" in line for line in lines)) == (0, 1)
