"""Whole commands, from process start to exit, beside PyVista."""

import statistics
import tempfile
from collections.abc import Sequence
from pathlib import Path

import trimesh

from benchmarks.meshes import torus_knot
from benchmarks.processes import PYVISTA, ROOT, ZOETROPE, Run, measure
from raster.output.names import is_animation

BUNNY = ROOT.parent / "shared/corpus/common-3d/stanford-bunny.obj"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        medium = BUNNY if BUNNY.exists() else _knot(folder / "knot.obj", 70_000)
        large = _knot(folder / "knot.stl", 1_000_000)
        print("| job | Zoetrope | PyVista | speed | memory | file size |\n|---|---|---|---|---|---|")
        _compare(f"a still of {medium.name}, 70k triangles", medium, folder / "a.png", 5)
        _compare("a still of a 1M STL", large, folder / "a.png", 3)
        _compare(f"a 100-frame orbit GIF of {medium.name}", medium, folder / "a.gif", 1)
        print("\n| command | time | peak memory | file size |\n|---|---|---|---|")
        _alone("`--help`", ["--help"], None, 9)
        _alone("`--info`", [medium, "--info"], None)
        for output in ("a.png", "a.jpg", "a.ppm", "a.npz", "a.gif", "a.webp", "a.mp4", "frames/%03d.png"):
            _alone(f"`-o {output}`", [medium], folder / output, 1 if is_animation(output) else 3)
        _alone("`scene -o a.png`", ["scene"], folder / "a.png")
        _alone("`scene -o a.gif`", ["scene"], folder / "a.gif", 1)
        if any(ROOT.glob("raster/**/*.o")):
            raise RuntimeError("a first run cannot be timed: `zoetrope compile` has left .o files under raster/jit")
        for suffix in ("png", "gif"):
            cache = str(folder / f"cache-{suffix}")
            _alone(f"the first run, `scene -o a.{suffix}`", ["scene"], folder / f"a.{suffix}", 1, ZOETROPE_CACHE=cache)


def _knot(path: Path, triangles: int) -> Path:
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
    print(f"| {job} | {', '.join(_written(*ours))} | {', '.join(_written(*others))} | {ratios} |", flush=True)


def _alone(label: str, words: list[object], output: Path | None, repeats: int = 3, **variables: str) -> None:
    command = [*ZOETROPE, *words, *(["-o", output] if output else [])]
    runs = [measure(command, **variables) for _ in range(repeats)]
    print(f"| {label} | {' | '.join(_written(*_figures(runs, output)))} |", flush=True)


def _figures(runs: Sequence[Run], output: Path | None) -> tuple[float, float, int]:
    files = output.parent.glob(output.name.replace("%03d", "*")) if output else []
    peak = max(max(run.memory) for run in runs)
    return statistics.median(run.seconds for run in runs), peak, sum(file.stat().st_size for file in files)


def _written(seconds: float, memory: float, size: int) -> list[str]:
    return [f"{seconds:.2f} s", f"{memory:.0f} MiB", f"{size / 1e6:.2f} MB" if size else ""]
