"""Whole commands, from process start to exit, beside PyVista."""

import statistics
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image

from benchmarks.meshes import torus_knot
from benchmarks.processes import PYVISTA, ROOT, ZOETROPE, Run, measure
from raster.output.names import is_animation

SHARED = ROOT.parent / "shared"
BUNNY = SHARED / "corpus/common-3d/stanford-bunny.obj"
HELMET = SHARED / "corpus/khronos-copies/DamagedHelmet/DamagedHelmet.glb"
SPONZA = SHARED / "fidelity/models/Sponza.glb"
GLASS = SHARED / "fidelity/models/GlassHurricaneCandleHolder.glb"
FOX = SHARED / "animated/khronos/Fox.glb"
FEATURES = (
    *("-o a.png", "--shadows", "--ground", "--ao", "--outlines", "--edges", "--section x", "--explode 1"),
    *("--dimensions", "--shading xray", "--shading print", "--refine 16", "--views 6", "--info", "-o a.npz"),
    *("--frames 25 -o a.gif", "--frames 25 -o a.webp", "--frames 25 -o a.mp4"),
)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        medium = BUNNY if BUNNY.exists() else write_knot(folder / "knot.obj", 70_000)
        large = write_knot(folder / "knot.stl", 1_000_000)
        print("| job | Zoetrope | PyVista | speed | memory | file size |\n|---|---|---|---|---|---|")
        _compare(f"a still of {medium.name}, 70k triangles", medium, folder / "a.png", 5)
        _compare("a still of a 1M STL", large, folder / "a.png", 3)
        _compare(f"a 100-frame orbit GIF of {medium.name}", medium, folder / "a.gif", 1)
        if HELMET.exists():
            _compare(f"a 100-frame orbit GIF of {HELMET.name}", HELMET, folder / "a.gif", 1)
        print("\n| command | time | peak memory | file size |\n|---|---|---|---|")
        _alone("`--help`", ["--help"], None, 9)
        _alone("`--info`", [medium, "--info"], None)
        for output in ("a.png", "a.jpg", "a.ppm", "a.npz", "a.gif", "a.webp", "a.mp4", "frames/%03d.png"):
            _alone(f"`-o {output}`", [medium], folder / output, 1 if is_animation(output) else 3)
        _alone("`scene -o a.png`", ["scene"], folder / "a.png")
        _alone("`scene -o a.gif`", ["scene"], folder / "a.gif", 1)
        models = {"10k STL": write_knot(folder / "small.stl", 10_000), "1M STL": large}
        _by_feature(models | {model.name: model for model in (HELMET, SPONZA) if model.exists()}, folder)


def _by_feature(models: dict[str, Path], folder: Path) -> None:
    print(f"\nSeconds for a still, unless stated.\n\n| | {' | '.join(models)} |\n|---|{'--:|' * len(models)}")
    for feature in FEATURES:
        flags, _, output = feature.partition("-o ")
        words = [*flags.split(), *([] if flags == "--info" else ["-o", folder / (output or "a.png")])]
        # The first run may have to compile.
        best = (min(measure([*ZOETROPE, model, *words]).seconds for _ in range(2)) for model in models.values())
        print(f"| `{feature}` | {' | '.join(f'{seconds:.2f}' for seconds in best)} |", flush=True)


def write_knot(path: Path, triangles: int) -> Path:
    mesh = torus_knot(triangles)
    trimesh.Trimesh(mesh.vertices, mesh.faces, process=False).export(path)
    return path


def _compare(job: str, model: Path, output: Path, repeats: int) -> None:
    theirs = output.with_stem("theirs")
    commands = [*ZOETROPE, model, "-o", output], [*PYVISTA, model, theirs]
    # Fills our kernel cache, their shader cache and the system's file cache.
    measure(commands[0])
    measure([*PYVISTA, model, theirs.with_suffix(".png")])
    runs = zip(*([measure(command) for command in commands] for _ in range(repeats)), strict=True)
    ours, others = map(_figures, runs, (output, theirs))
    ratios = f"{others[0] / ours[0]:.1f}× | {ours[1] / others[1]:.0%} | {ours[2] / others[2]:.0%}"
    if output.suffix == ".png":
        ratios += f"; {ours[2] / others[2] * _covered(theirs) / _covered(output):.0%} for each pixel of the model"
    print(f"| {job} | {', '.join(_written(*ours))} | {', '.join(_written(*others))} | {ratios} |", flush=True)


def _covered(picture: Path) -> int:
    """Our default view is closer than PyVista's."""
    pixels = np.asarray(Image.open(picture))
    return int((pixels != pixels[0, 0]).any(axis=2).sum())


def _alone(label: str, words: list[object], output: Path | None, repeats: int = 3) -> None:
    command = [*ZOETROPE, *words, *(["-o", output] if output else [])]
    runs = [measure(command) for _ in range(repeats)]
    print(f"| {label} | {' | '.join(_written(*_figures(runs, output)))} |", flush=True)


def _figures(runs: Sequence[Run], output: Path | None) -> tuple[float, float, int]:
    files = output.parent.glob(output.name.replace("%03d", "*")) if output else []
    peak = max(max(run.memory) for run in runs)
    return statistics.median(run.seconds for run in runs), peak, sum(file.stat().st_size for file in files)


def _written(seconds: float, memory: float, size: int) -> list[str]:
    return [f"{seconds:.2f} s", f"{memory:.0f} MiB", f"{size / 1e6:.2f} MB" if size else ""]
