"""Coverage-guided fuzzing of one reader, from the samples. It needs atheris, and is not part of the test run.

    ZOETROPE_BOUNDSCHECK=1 python -m tests.raster.formats.fuzz obj FOLDER -max_total_time=600

An input that raises anything but FormatError is saved in FOLDER/findings, once for each line that raises.
"""

import gc
import gzip
import random
import sys
import traceback
import warnings
from pathlib import Path
from types import FunctionType

import atheris

from raster.errors import FormatError
from raster.formats import loading
from raster.formats.source import Source
from raster.jit.kernel import Kernel
from tests.raster.formats import samples, splat_writers
from tests.raster.formats.samples import SIDE_FILES, damaged

_SPLATS = splat_writers.random_splats(4, 3)
SAMPLES = samples.SAMPLES | {
    "ply": [*samples.SAMPLES["ply"], splat_writers.ply(_SPLATS), splat_writers.compressed_ply(_SPLATS)],
    "spz": [gzip.decompress(splat_writers.spz(_SPLATS, version)) for version in (1, 2, 3)],
    "splat": [splat_writers.splat(_SPLATS)],
}


def _instrument():
    """What has been imported. Its kernels are loaded first, since numba cannot compile instrumented code."""
    for kernel in [each for each in gc.get_objects() if type(each) is Kernel]:
        kernel.load()
    for function in [each for each in gc.get_objects() if type(each) is FunctionType]:
        if str(function.__module__).startswith(("raster.formats", "raster.scene")):
            atheris.instrument_func(function)


def main(kind, folder, *flags):
    model, corpus, findings = (Path(folder, name) for name in ("model", "corpus", "findings"))
    for path, files in ((model, SIDE_FILES), (corpus, dict(enumerate(SAMPLES[kind]))), (findings, {})):
        path.mkdir(parents=True, exist_ok=True)
        for name, data in files.items():
            (path / str(name)).write_bytes(data)

    def read(data):
        if kind == "mtl":
            (model / "a.mtl").write_bytes(data)
            return loading.read(Source(model / "model.obj", data=SAMPLES["obj"][0]))
        return loading.read(Source(model / f"model.{kind}", data=data))

    def attempt(data):
        try:
            read(data).summary()
        except Exception as error:
            if not (isinstance(error, FormatError) and str(error).isprintable()):
                line = [step for step in traceback.extract_tb(error.__traceback__) if "/raster/" in step.filename][-1]
                finding = findings / f"{type(error).__name__}-{Path(line.filename).stem}-{line.lineno}.{kind}"
                if not finding.exists():
                    finding.write_bytes(data)

    def mutate(data, most, seed):
        rng = random.Random(seed)
        blind = rng.random() < 0.4
        return damaged(data, rng, (lambda part: atheris.Mutate(part or b" ", len(part) + 64)) if blind else None)[:most]

    warnings.simplefilter("ignore")
    for sample in SAMPLES[kind]:
        read(sample).summary()
    _instrument()
    options = [f"-artifact_prefix={findings}/", "-max_len=32768", *flags]
    atheris.Setup(["fuzz", str(corpus), *options], attempt, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
