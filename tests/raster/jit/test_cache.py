"""The kernel cache, in a copy of raster/jit with a tiny kernel and a callee in another file."""

import hashlib
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from raster.jit import cache
from raster.jit.threads import core_count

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

    def start(self, program=PROGRAM, **variables):
        """A process that waits for a line before it compiles."""
        environment = {**os.environ, "ZOETROPE_CACHE": str(self.cache), "PYTHONDONTWRITEBYTECODE": "1", **variables}
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        return subprocess.Popen([sys.executable, "-c", program], cwd=self.folder, env=environment, text=True, **pipes)

    def run(self, program=PROGRAM, **variables):
        return self.start(program, **variables).communicate("\n", timeout=120)[0].split()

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
    shutil.copy(jit.with_name("child.py"), folder / "raster")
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


def test_a_cached_run_imports_no_numba_and_another_numba_misses_the_cache(install):
    assert install.run(PROGRAM + "import sys; print('numba' in sys.modules)") == ["14", "False"]
    (install.folder / "numba").mkdir()
    (install.folder / "numba/__init__.py").write_text("__version__ = '9.9'")
    (install.folder / "numba/_version.py").write_text("9.9")
    said = " ".join(install.run(_reporting_errors(PROGRAM)))
    assert said.startswith("compiling numba 9.9 cannot compile the kernels")


def _reporting_errors(program):
    return "import sys; sys.excepthook = lambda kind, error, trace: print(error)\n" + program


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("value.size, value.itemsize", "value.itemsize, value.size", "gave 746234.5"),
        ("[ctypes.c_void_p] * 2", "[ctypes.c_void_p] * 3", "not what it would be passed"),
    ],
)
def test_another_calling_convention_is_a_clear_error(install, old, new, cause):
    install.edit("jit/kernel.py", old, new)
    said = " ".join(install.run(_reporting_errors(PROGRAM)))
    assert cause in said and "pip install" in said
    assert len(list(install.cache.iterdir())) == 1


def test_the_users_numba_settings_change_neither_the_code_nor_themselves(install):
    (entry,) = install.cache.iterdir()
    code = entry.read_bytes()
    entry.unlink()
    names = ("DISABLE_JIT", "BOUNDSCHECK", "DEBUGINFO", "DEVELOPER_MODE", "ENABLE_PROFILING", "JIT_COVERAGE", "OPT")
    variables = {f"NUMBA_{name}": "1" for name in names} | {"NUMBA_CPU_NAME": "generic"}
    program = PROGRAM + "import numba; print(numba.config.DISABLE_JIT)"
    assert install.run(program, **variables) == ["compiling", "14", "1"]
    assert entry.read_bytes() == code


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_while_another_thread_compiles_can_compile_too(install):
    program = """
import os, signal, threading, time
from numba.core.compiler_lock import global_compiler_lock
from raster.jit.kernel import kernel, set_compile_notice

def adding(amount):
    @kernel
    def add(value: int) -> int:
        return value + amount
    return add

def linger():
    with global_compiler_lock:
        inside.set()
        time.sleep(0.3)

inside = threading.Event()
set_compile_notice(linger)
threading.Thread(target=adding(1), args=[1]).start()
inside.wait()
if not os.fork():
    signal.alarm(60)
    found = [adding(1)(1)]
    (thread := threading.Thread(target=lambda: found.append(adding(2)(1)))).start()
    thread.join()
    print(*found, flush=True)
    os._exit(0)
os.wait()
"""
    assert install.run(program) == ["2", "3"]


CALLED_BY_ADDRESS = """
from raster.jit.kernel import kernel
from raster.jit.struct import Struct, call_kernel

class Total(Struct):
    value: int

@kernel
def double(unused: int, total: Total) -> None:
    total.value *= 2

def adding(amount):
    @kernel
    def add(unused: int, total: Total) -> None:
        total.value += amount
    return add

@kernel
def run_both(first: int, second: int, total: Total) -> None:
    call_kernel(first, 0, total)
    call_kernel(second, 0, total)
"""
WITH_A_HELPER = """
import time
from raster.jit import helper, kernel
from raster.steps import Total, adding, double, run_both

compile_here = kernel.Kernel._compile
kernel.Kernel._compile = lambda self: print(self.function.__name__) or compile_here(self)
{before}
addresses = double.address, adding(1).address
while helper._clerk and helper._clerk.is_alive() and not all(job.done() for job in helper._jobs.values()):
    time.sleep(0.05)
run_both(*addresses, total := Total(value=5))
print(total.value)
"""


@pytest.mark.skipif(core_count() == 1, reason="one core has no use for a second compiler")
@pytest.mark.parametrize(
    ("before", "compiled_here"),
    [
        ("", {"add"}),
        ("import os; os.environ['ZOETROPE_CACHE'] = 'raster/tiny.py/cache'", {"add"}),
        ("import sys; sys.executable = '/nowhere/python'", {"add", "double"}),
        ("import sys; sys.frozen = True", {"add", "double"}),
        ("open('raster/steps.py', 'a').write('raise SystemExit'); double.name", {"add", "double"}),
    ],
    ids=["as usual", "with no cache", "with no interpreter", "in a frozen program", "if it dies"],
)
def test_a_second_process_compiles_what_it_can_of_the_kernels_that_will_be_called(install, before, compiled_here):
    (install.folder / "raster/steps.py").write_text(CALLED_BY_ADDRESS)
    *compiled, total = install.run(WITH_A_HELPER.format(before=before))
    assert set(compiled) == {"_probe", "run_both", *compiled_here}
    assert total == "11"


def test_finding_every_kernel_imports_no_extra():
    program = """
import importlib, sys
from raster.jit import kernel
before = set(sys.modules)
for module in kernel._modules_with_kernels():
    importlib.import_module(module)
print(*{name.split(".")[0] for name in sys.modules.keys() - before} - sys.stdlib_module_names, len(kernel._KERNELS))
"""
    *packages, count = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert int(count) > 100
    assert {name for name in packages if name[0] != "_"} <= {"raster", "numpy", "llvmlite", "PIL", "mapbox_earcut"}


def _store(folder, name, days, code=b"code"):
    file = folder / name
    file.write_bytes(hashlib.sha256(code).digest() + code)
    os.utime(file, (time.time() - days * 86400,) * 2)
    return file


def test_pruning_takes_only_our_own_old_files(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_user_folder", lambda: tmp_path)
    key = "0123456789abcdef0123"
    gone = [_store(tmp_path, f"old_{key}.o", 100), _store(tmp_path, f"abandoned_{key}.0123456789ab", 2)]
    kept = [_store(tmp_path, name, 100) for name in ("main.o", f"notes_{key}.txt", f"used_{key}.o")]
    kept += [_store(tmp_path, f"recent_{key}.o", 60), _store(tmp_path, f"being_written_{key}.0123456789ab", 0)]
    kept.append(foreign := tmp_path / f"foreign_{key}.o")
    foreign.write_bytes(b"\x7fELF" * 20)
    os.utime(foreign, (0, 0))
    assert cache.read(f"used_{key}") == b"code"
    cache.write(f"new_{key}", b"code")
    assert [file for file in gone + kept if file.exists()] == kept


def test_a_full_cache_loses_its_oldest_entries_but_none_used_today(tmp_path, monkeypatch):
    for limit, expected in [(3500, [0.1, 0.9, 2]), (10, [0.1, 0.9])]:
        folder = tmp_path / str(limit)
        folder.mkdir()
        monkeypatch.setattr(cache, "_user_folder", lambda folder=folder: folder)
        monkeypatch.setattr(cache, "_MAX_BYTES", limit)
        files = {days: _store(folder, f"k_{n:020}.o", days, bytes(1000)) for n, days in enumerate([0.1, 0.9, 2, 3])}
        cache.write(f"new_{0:020}", b"code")
        assert [days for days, file in files.items() if file.exists()] == expected
