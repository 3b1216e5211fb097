import gc
import os
import weakref

import pytest

import raster
from raster.formats import loading
from raster.formats.joining import joined
from raster.formats.language.writer import scene_text
from raster.formats.source import Source
from raster.options import Options
from tests.raster.formats import writers as w
from tests.raster.formats.samples import SAMPLES, SIDE_FILES


def test_several_files_make_one_scene_with_the_firsts_up_axis(folder):
    (folder / "lid.stl").write_bytes(w.binary_stl())
    (folder / "box.glb").write_bytes(w.Gltf().binary())
    scene = raster.load([folder / "lid.stl", folder / "box.glb"])
    assert (w.paths(scene), scene.up.tolist()) == (["lid", "box/part"], [0, 0, 1])


@pytest.mark.parametrize("kind", sorted(SAMPLES.keys() - {"mtl", "scene"}))
def test_a_file_is_let_go_without_waiting_for_the_garbage_collector(folder, kind):
    for name, data in SIDE_FILES.items():
        (folder / name).write_bytes(data)
    loading.read(Source(folder / f"b.{kind}", data=SAMPLES[kind][0]))  # Compiling a kernel leaves cycles of its own.
    source = Source(folder / f"b.{kind}", data=SAMPLES[kind][0])
    held = weakref.ref(source)
    gc.disable()
    try:
        loading.read(source)
        del source
        assert held() is None
    finally:
        gc.enable()


def test_files_in_different_units_keep_their_unit_when_saved(folder):
    for unit in ("millimeter", "inch"):
        (folder / f"{unit}.3mf").write_bytes(w.threemf(w.threemf_model(attributes=f'unit="{unit}"')))
    for names, metres in (("millimeter inch", 0.001), ("inch millimeter", 0.0254)):
        scene = raster.load([folder / f"{name}.3mf" for name in names.split()])
        (folder / "a.scene").write_text(scene_text(scene, scene.default_camera((9, 9)), Options(), folder))
        assert raster.load(folder / "a.scene").metres_per_unit == metres
    (folder / "a.scene").write_text("mesh a inch.3mf mesh b millimeter.3mf")
    assert raster.load(folder / "a.scene").metres_per_unit is None


def test_files_in_different_units_are_at_the_firsts_scale():
    def part(name, metres):
        scene = raster.load(b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
        scene.root.name, scene.metres_per_unit = name, metres
        return scene

    scene = joined([part("mm", 0.001), part("inch", 0.0254)])
    assert (scene.metres_per_unit, scene.bounds(scene.find("inch"))[1, 0]) == (0.001, pytest.approx(25.4))
    scene = joined([part("bare", None), part("inch", 0.0254), part("mm", 0.001)])
    widths = [scene.bounds(scene.find(name))[1, 0] for name in ("bare", "inch", "mm")]
    assert (scene.metres_per_unit, widths) == (None, pytest.approx([1, 1, 1 / 25.4]))


@pytest.mark.parametrize(
    ("written", "name"),
    [
        *((f"a{letter}b".encode(), f"a{letter}b") for letter in "\u3000\xa0\u202f\u200c\u200d"),
        (b"caf\xe9", "café"),
        ("a\x1b\x9b\u202eb".encode(), "a\ufffd\ufffd\ufffdb"),
    ],
)
def test_a_name_keeps_all_but_its_control_codes(opened, written, name):
    assert opened("a.obj", b"o " + written + b"\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n").find(name)
    assert opened(os.fsdecode(written + b".stl"), w.binary_stl()).root.name == name
