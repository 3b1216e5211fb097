"""The kernel cache, in a copy of raster/jit with a tiny kernel and a callee in another file."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

KERNEL = """
from raster.callee import factor
from raster.jit.kernel import kernel

@kernel
def scaled(value: int) -> int:
    return value * factor()
"""
CALLEE = """
from raster.constants import FACTOR
from raster.jit.kernel import device

@device
def factor() -> int:
    return FACTOR
"""
PROGRAM = """
from raster.jit.kernel import set_compile_notice
from raster.tiny import scaled

set_compile_notice(lambda: print("compiling", flush=True) or input())
print(scaled(7))
"""


class Install:
    def __init__(self, folder):
        self.folder, self.cache = folder, folder / "cache"

    def start(self):
        """A process that waits for a line before it compiles."""
        environment = {**os.environ, "ZOETROPE_CACHE": str(self.cache), "PYTHONDONTWRITEBYTECODE": "1"}
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        return subprocess.Popen([sys.executable, "-c", PROGRAM], cwd=self.folder, env=environment, text=True, **pipes)

    def run(self):
        return self.start().communicate("\n", timeout=120)[0].split()

    def edit(self, name, old, new):
        """Keeps the file's time, as unpacking another version may."""
        file = self.folder / "raster" / name
        times, source = file.stat(), file.read_text(encoding="utf-8")
        assert old in source
        file.write_text(source.replace(old, new), encoding="utf-8")
        os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))


@pytest.fixture(scope="module")
def compiled_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    jit = Path(__file__).parents[3] / "raster/jit"
    shutil.copytree(jit, folder / "raster/jit", ignore=shutil.ignore_patterns("__pycache__"))
    for name, source in {"__init__": "", "tiny": KERNEL, "callee": CALLEE, "constants": "FACTOR = 2"}.items():
        (folder / f"raster/{name}.py").write_text(source)
    assert Install(folder).run() == ["compiling", "14"]
    return folder


@pytest.fixture
def install(compiled_once, tmp_path):
    return Install(shutil.copytree(compiled_once, tmp_path / "moved"))


def test_a_later_run_compiles_nothing_even_after_a_move(install):
    assert install.run() == ["14"]


def test_two_first_runs_compile_at_once(install):
    shutil.rmtree(install.cache)
    runs = [install.start(), install.start()]
    assert [run.stdout.readline() for run in runs] == ["compiling\n"] * 2
    for run in runs:
        print(file=run.stdin, flush=True)
    assert [run.communicate(timeout=120)[0] for run in runs] == ["14\n"] * 2
    assert len(list(install.cache.iterdir())) == 1
    assert install.run() == ["14"]


@pytest.mark.parametrize(
    ("name", "old", "new", "result"),
    [
        ("tiny.py", "*", "+", "9"),
        ("callee.py", "return FACTOR", "return -FACTOR", "-14"),
        ("constants.py", "2", "3", "21"),
        ("jit/compiler.py", "speed_level=3", "speed_level=2", "14"),
    ],
)
def test_two_versions_of_any_source_share_a_cache_and_not_their_code(install, name, old, new, result):
    install.edit(name, old, new)
    assert install.run() == ["compiling", result]
    install.edit(name, new, old)
    assert install.run() == ["14"]


@pytest.mark.parametrize(
    "damaged",
    [lambda code: b"", lambda code: code[:-100], lambda code: code[::-1], lambda code: code[:-1] + b"\xa5"],
    ids=["empty", "truncated", "garbage", "one byte"],
)
def test_a_damaged_entry_is_replaced(install, damaged):
    (entry,) = install.cache.iterdir()
    entry.write_bytes(damaged(entry.read_bytes()))
    assert install.run() == ["compiling", "14"]
    assert install.run() == ["14"]


def test_with_nowhere_to_write_a_run_compiles_for_itself(install):
    # No folder can be made inside a file, even by root, whom permissions do not stop.
    install.cache = install.folder / "raster/tiny.py/cache"
    assert install.run() == ["compiling", "14"]
