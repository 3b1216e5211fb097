import os
import shutil
import subprocess
import sys
from pathlib import Path

import platformdirs
import pytest

from raster.jit import kernel
from viewer.cli import main

ROOT = Path(__file__).parents[3]
NOWHERE = {"HOME": os.devnull}


@pytest.mark.skipif(sys.platform != "linux", reason="moves the user's cache with XDG_CACHE_HOME")
def test_after_compile_a_user_with_nowhere_to_write_compiles_nothing_and_a_first_run_says_so(tmp_path):
    for part in ("raster", "viewer", "models", "config"):
        shutil.copytree(ROOT / part, tmp_path / part, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "main.py", tmp_path)

    def run(line, environment):
        command = [sys.executable, "main.py", *line.split()]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True).stderr

    # Borrowing the kernels that other tests have compiled saves most of the wait.
    (tmp_path / "zoetrope").symlink_to(os.environ.get("ZOETROPE_CACHE") or platformdirs.user_cache_dir("zoetrope"))
    assert "for every user" in run("compile", {"XDG_CACHE_HOME": str(tmp_path)})
    (tmp_path / "a.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    assert run("scene a.obj --edges --grid --frames 2 --size 32x32 -o a.gif", NOWHERE) == ""

    for name in ("_claim", "_find_staying"):
        (stored,) = tmp_path.glob(f"raster/jit/__pycache__/{name}_*.o")
        stored.unlink()
    first, second = (run("cube --frames 2 --size 8x8 -o a.gif", {"ZOETROPE_CACHE": "own"}) for _ in range(2))
    assert (first.count("compiling"), first.count("\n"), second) == (1, 1, "")


@pytest.mark.parametrize(("cache_works", "status", "message"), [(True, 0, "this user"), (False, 1, "ZOETROPE_CACHE")])
def test_a_read_only_package_falls_back_on_the_users_cache(monkeypatch, capsys, cache_works, status, message):
    def compile_all(beside_install=False):
        if beside_install or not cache_works:
            raise PermissionError(13, "Permission denied")

    monkeypatch.delenv("ZOETROPE_CACHE", raising=False)
    monkeypatch.setattr(kernel, "compile_all", compile_all)
    assert main(["compile"]) == status
    assert message in capsys.readouterr().err
