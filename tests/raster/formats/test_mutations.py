"""A damaged file is a scene that renders or a FormatError, and nothing else. fuzz.py searches for longer."""

import random

import pytest

import raster
from raster.formats import loading
from raster.formats.source import Source
from tests.raster.formats.samples import SAMPLES, SIDE_FILES, damaged

ROUNDS = 150


@pytest.mark.filterwarnings("error", "ignore::raster.errors.ModelWarning")
@pytest.mark.parametrize("kind", SAMPLES)
def test_mutated_and_truncated_samples(folder, kind):
    for name, data in SIDE_FILES.items():
        (folder / name).write_bytes(data)
    rng, renderer, drawn = random.Random(kind), raster.Renderer((32, 24)), 0
    for _ in range(ROUNDS):
        data = rng.choice(SAMPLES[kind])
        for _ in range(changes := rng.randrange(4)):
            data = damaged(data, rng)
        data = data if changes else data[: rng.randrange(len(data))]
        if kind == "mtl":
            (folder / "a.mtl").write_bytes(data)
        source = (
            Source(folder / "a.obj", data=SAMPLES["obj"][0])
            if kind == "mtl"
            else Source(folder / f"b.{kind}", data=data)
        )
        try:
            scene = loading.read(source)
        except raster.FormatError as error:
            assert str(error).startswith(str(folder)) and str(error).isprintable()
        else:
            drawn += bool((renderer.render(scene).ids >= 0).any())
    # Otherwise the damage would be too heavy to reach past the readers' first checks.
    assert drawn >= 5
