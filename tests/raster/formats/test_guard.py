import ctypes
import multiprocessing
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from raster.errors import FormatError, ModelWarning
from raster.formats.common import guard
from raster.formats.common.guard import guarded
from raster.formats.common.guarded import allow
from raster.formats.common.inputs import note_absent, note_file, noting_absent, noting_files
from raster.formats.source import Source

ROOT = Path(__file__).parents[3]


def chatty(source, times):
    os.write(1, b"noise")
    os.write(2, b"noise")
    source.warn("a part is left out")
    note_file(Path("side.bin"))
    note_absent(Path("maps"))
    source.budget.packed += 7
    return source.data * times


def process_id(source):
    return os.getpid()


def crash(source):
    ctypes.string_at(1)


def spin(source):
    if source.data != b"ab":
        Path(source.data.decode()).write_text(str(os.getpid()))
    sum(range(10**18))


def sleep(source):
    time.sleep(600)


def hoard(source, earned=0):
    allow(earned)
    held = b"x" * (150 << 20)
    time.sleep(0.3)
    return len(held)


def panic(source):
    raise type("PanicException", (BaseException,), {})("index out of \x1b bounds")


def run(read, *arguments):
    return guarded(read, Source("model.bin", data=b"ab"), *arguments)


def test_all_but_the_printing_comes_back(capfd, tmp_path, monkeypatch):
    run(process_id)
    monkeypatch.chdir(tmp_path)
    source = Source("model.bin", data=b"ab")
    with (
        pytest.warns(ModelWarning, match="model.bin: a part is left out"),
        noting_files() as files,
        noting_absent() as absent,
    ):
        assert guarded(chatty, source, 2) == b"abab"
    assert absent == {tmp_path / "maps"}
    assert (files, source.budget.packed, capfd.readouterr()) == ({tmp_path / "side.bin"}, 9, ("", ""))


@pytest.mark.parametrize(
    ("read", "limits", "words"),
    [
        (crash, {}, "crashed its reader"),
        (panic, {}, "damaged: index out of � bounds"),
        (spin, {"SECONDS": 0.4}, "longer than the limit"),
        (sleep, {"SECONDS": 0.4}, "hung"),
        (hoard, {"MEMORY": 140 << 20}, "more memory than the limit"),
    ],
)
def test_a_reader_that_goes_wrong_is_a_format_error_and_is_gone(monkeypatch, read, limits, words):
    child = run(process_id)
    for name, value in limits.items():
        monkeypatch.setattr(guard, name, value)
    with pytest.raises(FormatError, match=f"^model.bin: .*{words}"):
        run(read)
    assert not psutil.pid_exists(child)


def test_side_files_earn_memory(monkeypatch):
    monkeypatch.setattr(guard, "MEMORY", 140 << 20)
    assert run(hoard, 10 << 20) == 150 << 20


def test_a_child_is_kept_unless_it_has_died():
    child = run(process_id)
    assert run(process_id) == child != os.getpid()
    guard._idle[-1].process.kill()
    guard._idle[-1].process.wait()
    assert run(process_id) != child


@pytest.mark.filterwarnings("ignore::raster.errors.ModelWarning")
def test_threads_get_their_own_answers():
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda times: run(chatty, times), range(20))) == [b"ab" * times for times in range(20)]


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_forked_daemon_has_a_child_of_its_own():
    ours = run(process_id)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(run, (process_id,)) != ours
    assert run(process_id) == ours


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux signals a closed pipe")
def test_a_script_needs_no_main_guard_and_its_hung_child_dies_with_it(tmp_path):
    note = tmp_path / "pid"
    (tmp_path / "script.py").write_text(
        f"from tests.raster.formats.test_guard import *\nguarded(spin, Source('a', data={bytes(note)!r}))"
    )
    with subprocess.Popen([sys.executable, tmp_path / "script.py"], env=os.environ | {"PYTHONPATH": ROOT}) as script:
        while not (note.exists() and note.read_text()) and script.poll() is None:
            time.sleep(0.02)
        child = psutil.Process(int(note.read_text()))
        script.kill()
    with pytest.raises(psutil.NoSuchProcess):
        for _ in range(500):
            if child.status() == psutil.STATUS_ZOMBIE:
                raise psutil.NoSuchProcess(child.pid)
            time.sleep(0.02)
        child.kill()


def imported(source):
    return "raster.formats.ifc.tessellation" in sys.modules


def test_a_child_that_is_started_ahead_has_its_reader_imported():
    guard._stop_idle()
    guard.start_ahead([Path("a.obj")])
    assert not guard._idle
    guard.start_ahead([Path("a.obj"), Path("b.IFC")])
    (child,) = guard._idle
    assert guarded(imported, Source("a.ifc", data=b"ab")) and guard._idle == [child]
