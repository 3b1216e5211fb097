"""Coverage-guided fuzzing of one reader, from the samples. It needs atheris, and is not part of the test run.

    ZOETROPE_BOUNDSCHECK=1 python -m tests.raster.formats.fuzz obj FOLDER -max_total_time=600

An input that raises anything but FormatError is saved in FOLDER/findings, once for each line that raises.
"""

import random
import subprocess
import sys
import traceback
import warnings
from importlib import import_module
from pathlib import Path

import atheris

from tests.raster.formats.samples import SAMPLES, SIDE_FILES, damaged

# numba cannot compile instrumented code, so another process fills the kernel cache first.
_COMPILE = """from raster.formats import ply, threemf
from raster.formats.common import corners, table
from raster.formats.fbx import index
for kernel in (corners._split, table._scan, ply.body._walk, threemf.part._read_lists): kernel.load()
for kernel in (index.index_binary, index.index_text, index.read_text_arrays): kernel.load()"""


def main(kind, folder, *flags):
    subprocess.run([sys.executable, "-c", _COMPILE], check=True)
    with atheris.instrument_imports(include=["raster.formats", "raster.scene"]):
        from raster.errors import FormatError
        from raster.formats import loading
        from raster.formats.catalog import BY_SUFFIX
        from raster.formats.source import Source

        import_module(f"raster.formats.{BY_SUFFIX.get(f'.{kind}', BY_SUFFIX['.obj']).reader}")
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
    options = [f"-artifact_prefix={findings}/", "-max_len=32768", *flags]
    atheris.Setup(["fuzz", str(corpus), *options], attempt, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
