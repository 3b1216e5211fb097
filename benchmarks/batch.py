"""1,000 mixed files to 256×256 thumbnails, beside a PyVista loop."""

import itertools
import tempfile
from pathlib import Path

import numpy as np
import trimesh

from benchmarks.meshes import torus_knot
from benchmarks.processes import PYVISTA, ZOETROPE, measure

FILES = 1_000
SUFFIXES = (".stl", ".obj", ".ply", ".glb")
TRIANGLES = (500, 2_000, 5_000, 12_000, 40_000)
"""Each is written in each format, and the files cycle through those, so each quarter of a run is the same work."""


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        models = _write_models(folder / "models")
        measure([*ZOETROPE, models / "0", "-o", f"{folder}/warm/"])
        print("| run | time | files a second | against PyVista | memory at ¼, ½ and the end |\n|---|---|---|---|---|")
        runs = {
            "a PyVista loop": [*PYVISTA, models, folder / "theirs"],
            "Zoetrope": [*ZOETROPE, models, "-o", f"{folder}/ours/"],
            "Zoetrope, `--jobs 1`": [*ZOETROPE, models, "-o", f"{folder}/one/", "--jobs", "1"],
            "Zoetrope, all up to date": [*ZOETROPE, models, "-o", f"{folder}/ours/"],
        }
        baseline = 0.0
        for label, command in runs.items():
            run = measure(command)
            baseline = baseline or run.seconds
            peaks = np.maximum.accumulate(run.memory)
            memory = ", ".join(f"{peaks[int(share * (len(peaks) - 1))]:.0f}" for share in (0.25, 0.5, 1))
            speed = f"{run.seconds:.1f} s | {FILES / run.seconds:.0f} | {baseline / run.seconds:.1f}×"
            print(f"| {label} | {speed} | {memory} MiB |", flush=True)
        for output in ("theirs", "ours", "one"):
            if (count := len(list((folder / output).rglob("*.png")))) != FILES:
                raise RuntimeError(f"{output} holds {count} pictures, not {FILES}")


def _write_models(folder: Path) -> Path:
    kinds = []
    for mesh, suffix in itertools.product(map(torus_knot, TRIANGLES), SUFFIXES):
        data = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False).export(file_type=suffix[1:])
        kinds.append((suffix, data.encode() if isinstance(data, str) else data))
    for number, (suffix, data) in zip(range(FILES), itertools.cycle(kinds)):
        path = folder / str(number // 100) / f"{number:04}{suffix}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    return folder
