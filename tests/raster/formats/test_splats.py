import gzip
import random
import struct
from functools import partial

import numpy as np
import pytest

import raster
from raster.formats.common import bulk
from tests.raster.formats import splat_writers as s
from tests.raster.formats.samples import damaged

WRITERS = {"a.ply": s.ply, "a.compressed.ply": s.compressed_ply, "a.splat": s.splat}
WRITERS |= {f"{version}.spz": partial(s.spz, version=version) for version in (1, 2, 3, 4)}


@pytest.mark.parametrize("terms", [0, 8])
@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_splats_back(opened, refusal, monkeypatch, name, terms):
    monkeypatch.setattr(bulk, "_BLOCK", 256 if terms else 512)
    if name == "4.spz":
        pytest.importorskip("cramjam")
    given = s.random_splats(300, terms)
    scene = opened(name, data := WRITERS[name](given))
    read = scene.root.mesh
    assert (read.kind, scene.summary().points, scene.up[1]) == ("splats", 300, 1 if "spz" in name else -1)
    assert np.allclose(read.vertices, given.vertices, atol=0.002) and np.allclose(read.scales, given.scales, rtol=0.04)
    assert np.allclose(read.tints, given.tints, atol=0.005) and np.allclose(read.opacities, given.opacities, atol=0.003)
    alignment = (read.rotations * given.rotations).sum(axis=1) / np.linalg.norm(read.rotations, axis=1)
    assert np.abs(alignment).min() > 0.99
    assert name == "a.splat" or np.allclose(read.harmonics, given.harmonics, atol=0.016)
    assert "cut short" in refusal(name, data[:-20])


def test_spz_is_known_by_its_bytes_and_says_if_it_is_antialiased():
    assert raster.load(s.spz(s.random_splats(5, antialiased=True))).root.mesh.antialiased


def test_false_counts_and_other_bytes_are_refused(refusal):
    assert "past the limit" in refusal("a.spz", gzip.compress(struct.pack("<4sII4B", b"NGSP", 2, 10**7, 3, 12, 0, 0)))
    assert "not splats" in refusal("a.splat", b"some words. " * 64)


@pytest.mark.filterwarnings("error", "ignore::raster.errors.ModelWarning")
@pytest.mark.parametrize("name", WRITERS)
def test_a_damaged_file_is_drawn_or_refused(name, rounds=60):
    if name == "4.spz":
        pytest.importorskip("cramjam")
    rng, drawn, whole = random.Random(name), 0, WRITERS[name](s.random_splats(12, 3, size=0.5))
    is_gzip = whole.startswith(b"\x1f\x8b")
    for _ in range(rounds):
        data = bytearray(gzip.decompress(whole) if is_gzip else whole)
        for _ in range(rng.randrange(1, 4)):
            data[rng.randrange(rng.choice([40, len(data)]))] = rng.choice([0, 255, rng.randrange(256)])
        data = damaged(bytes(data), rng) if rng.random() < 0.5 else bytes(data)
        if name.endswith(".ply") and rng.random() < 0.8:
            data = whole[:40] + data[40:]
        try:
            scene = raster.load(gzip.compress(data) if is_gzip else data, format=name.rpartition(".")[2])
        except raster.FormatError as error:
            assert str(error).isprintable()
        else:
            drawn += raster.render(scene, size=(32, 24), background="transparent").color.any()
    assert drawn >= 3


def test_a_large_file_on_disk_is_read_whole(tmp_path):
    (path := tmp_path / "a.ply").write_bytes(s.ply(given := s.random_splats(20_000)))
    assert path.stat().st_size > 1 << 22 and (raster.load(path).root.mesh.harmonics == given.harmonics).all()
