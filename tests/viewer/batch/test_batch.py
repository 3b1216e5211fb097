import logging
import multiprocessing
import os
import shlex
import signal
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import raster
from viewer.batch.local import run_locally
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
        return status, capsys.readouterr().err.replace("zoetrope: ", "").splitlines()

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


def test_a_dead_worker_is_replaced_and_its_task_done_again():
    put({f"in/{number}.obj": OBJ for number in range(4)})
    tasks = [Task(os.path.abspath(f"in/{n}.obj"), os.path.abspath(f"out/{n}.png")) for n in range(4)]
    outcomes = run_locally(tasks, Recipe(load_settings(), View()), 1)
    first = next(outcomes)
    (worker,) = [child for child in multiprocessing.active_children() if child.name == "zoetrope-worker"]
    worker.kill()
    assert [outcome.error for outcome in (first, *outcomes)] == [None] * 4
    assert made() == ["0.png", "1.png", "2.png", "3.png"]


@pytest.fixture
def deadly_model(tmp_path, monkeypatch):
    """Any Python started from now on dies on opening in/a.off, as it might of a crash in a library."""
    put({"site/sitecustomize.py": DIE_ON_OPENING})
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path / "site"), str(ROOT)]))


DIE_ON_OPENING = """import os, sys
sys.addaudithook(lambda event, args: event == "open" and str(args[0]).endswith("a.off") and os.kill(os.getpid(), 9))
"""


def test_a_model_that_kills_its_worker_fails_alone(batch, deadly_model):
    assert batch() == (1, ["failed: in/a.off: its worker died twice (killed)", "2 made, 0 up to date, 1 failed"])


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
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


def test_a_real_cluster_makes_the_same_pictures_and_outlives_a_deadly_model(batch, deadly_model, tmp_path):
    distributed = pytest.importorskip("distributed")
    import dask

    put({"in/bad.obj": "f 1 2 3"})
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0, "temporary-directory": str(tmp_path)}),
        distributed.LocalCluster(
            n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None, silence_logs=logging.CRITICAL
        ) as cluster,
    ):
        status, lines = batch(f"in -o out/ --cluster {cluster.scheduler_address}")
    assert (status, lines[-1]) == (1, "2 made, 0 up to date, 2 failed")
    assert lines[-3] == "failed: in/a.off: its workers kept dying"
    assert lines[-2].startswith("failed: in/bad.obj")
    expected = raster.render("in/a.obj", size=(256, 256)).color
    assert (np.asarray(Image.open("out/a.obj.png").convert("RGBA")) == expected).all()
