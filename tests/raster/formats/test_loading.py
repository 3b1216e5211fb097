import gc
import weakref

import pytest

import raster
from raster.formats import loading
from raster.formats.common.source import Source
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
