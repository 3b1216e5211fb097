import numpy as np
import pytest

from raster.jit import fingerprint
from raster.jit.kernel import device, kernel
from raster.jit.types import F32, I32


@pytest.mark.parametrize(
    ("statement", "files"),
    [
        ("from raster.a import x", ["a.py"]),
        ("from raster.a import *", ["a.py"]),
        ("import raster.a", ["a.py"]),
        ("import os, raster.a as x, \\\n  raster.sub.b", ["a.py", "sub/b.py"]),
        ("import raster.sub", ["sub/__init__.py"]),
        ("from raster import a", ["a.py"]),
        ("from raster.sub import b as c", ["sub/b.py"]),
        ("from raster.sub import (  # one (or two)\r\n    b,\r\n    c,\r\n)", ["sub/b.py", "sub/c.py"]),
        ("from raster.sub \\\n  import b, \\\n  c", ["sub/b.py", "sub/c.py"]),
        ("from raster.sub import CONSTANT, b", ["sub/__init__.py", "sub/b.py"]),
        ("from raster.sub import *", ["sub/__init__.py"]),
        ("from . import b", ["sub/b.py"]),
        ("from .b import x", ["sub/b.py"]),
        ("from ..a import x; from ..sub import c", ["a.py", "sub/c.py"]),
        ("def f():\n    if True: from raster.a import x", ["a.py"]),
        ("import numpy\nfrom rasterio import a", []),
    ],
)
def test_every_form_of_import_is_followed(tmp_path, monkeypatch, statement, files):
    package = tmp_path / "raster"
    (package / "sub").mkdir(parents=True)
    for name in ("__init__.py", "a.py", "sub/__init__.py", "sub/b.py", "sub/c.py"):
        (package / name).touch()
    (package / "sub/user.py").write_bytes(statement.encode())
    monkeypatch.setattr(fingerprint, "_PACKAGE", str(package))
    assert fingerprint._read(str(package / "sub/user.py"))[1] == [str(package / name) for name in files]


def closing_over(constant, kind=F32):
    @kernel
    def made(values: kind) -> int:
        return constant

    return made


def adding(amount):
    return device(lambda value: value + amount)


def test_each_set_of_constants_has_a_name_of_its_own():
    def constants():
        yield from (1, 2, 1.0, True, "1", None, (1, 2), ((1,), 2), np.float32(1), np.arange(2), np.arange(3))
        yield from (adding(1), adding(2), (adding(1),), lambda x: x + 1, lambda x: x - 1, min, max, np.float32, np)

    names = [closing_over(constant).name for constant in constants()]
    assert names == [closing_over(constant).name for constant in constants()]
    assert len({*names, closing_over(1, I32).name}) == len(names) + 1


def test_the_source_of_a_closed_over_function_counts(monkeypatch):
    from raster.srgb import __name__ as module

    step = adding(1)
    step.__module__ = module
    before, sources = closing_over(step).name, fingerprint._sources
    monkeypatch.setattr(fingerprint, "_sources", lambda name: "edited" if name == module else sources(name))
    assert closing_over(step).name != before


def test_what_could_change_later_is_refused():
    with pytest.raises(TypeError, match="not a dict"):
        closing_over({}).load()


def test_kernels_from_one_factory_each_run_their_own_code():
    def applying(step):
        @kernel
        def apply(value: int) -> int:
            return step(value)

        return apply

    assert [applying(adding(amount))(10) for amount in (1, 2, 1)] == [11, 12, 11]
