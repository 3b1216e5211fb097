"""The Gz renderer against the instructor's images, and the course tools' times: python -m benchmarks course"""

import itertools
import statistics
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

import raster
from benchmarks.meshes import torus_knot
from benchmarks.processes import ROOT, ZOETROPE, measure
from raster.arrays import Array
from raster.camera.transforms import scale
from raster.course import Drawable, Face, GObject, GzRender, ParallelCamera
from raster.course.compare import Comparison
from raster.course.gz_shading import SHADINGS
from raster.formats.language.writer import scene_text
from raster.options import Options
from raster.scene.mesh import Mesh

COURSE = ROOT.parent / "shared/corpus/course/cs580"
IMAGES = {
    "hw2/pot4.ppm": ("hw2/pot4.screen.asc", "--screen-space"),
    "hw3/tri.ppm": ("tri.asc",),
    "hw3/pot4.ppm": ("pot4.asc",),
    "hw4/pot4.g.ppm": ("pot4.asc", "--shading", "gouraud"),
    "hw4/pot4.p.ppm": ("pot4.asc", "--shading", "phong"),
}


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        if COURSE.is_dir():
            _instructors_images(Path(name) / "gz.ppm")
        print("| job | time |\n|---|---|")
        for job, run in (_drawing() | _scene_files(Path(name))).items():
            run()
            print(f"| {job} | {1000 * statistics.median(timeit.repeat(run, number=1, repeat=5)):.1f} ms |", flush=True)


def _instructors_images(output: Path) -> None:
    print("| image | pixels off by more than 2/255 | `gz`, start to exit | `diff` |\n|---|---|---|---|")
    for image, (model, *flags) in IMAGES.items():
        commands = ["gz", COURSE / model, *flags, "-o", output], ["diff", output, COURSE / image, "--matching", 0]
        gz, diff = (statistics.median(measure([*ZOETROPE, *words]).seconds for _ in range(3)) for words in commands)
        count = Comparison(*(np.asarray(Image.open(path)) for path in (output, COURSE / image))).count
        print(f"| {image} | {count} | {gz:.2f} s | {diff:.2f} s |", flush=True)
    print()


def _drawing() -> dict[str, Callable[[], object]]:
    small, large = torus_knot(1_000), torus_knot(100_000)
    jobs: dict[str, Callable[[], object]] = {}
    for (mesh, side), shading in itertools.product(((small, 256), (large, 1024)), SHADINGS):
        jobs[f"Gz, {shading}, {len(mesh.faces):,} triangles, {side}×{side}"] = partial(_gz, mesh, side, shading)
    jobs["Gz, flat, 256×256, a call for each of the smaller mesh's triangles"] = partial(_gz, small, 256, "flat", True)
    shape = GObject(map(Face, small.vertices[small.faces] / np.abs(small.vertices).max()))
    jobs[f"the parallel camera, {len(shape.faces):,} faces, 800×800"] = partial(_plan_view, shape)
    for side in (256, 2048):
        picture = _gz(small, side, "phong")
        jobs[f"finding that a picture is flipped, {side}×{side}"] = partial(_causes, picture[::-1], picture)
    return jobs


def _gz(mesh: Mesh, side: int, shading: str, singly: bool = False) -> Array:
    render = GzRender(side, side)
    render.begin_render()
    render.push_matrix(scale(5 / np.abs(mesh.vertices).max()))
    render.put_attribute(shading=shading)
    corners = mesh.vertices[mesh.faces]
    if singly:
        for triangle in corners:
            render.put_triangle(triangle)
    else:
        # Any directions will do for normals.
        render.put_triangles(corners, corners)
    return render.flush()


def _plan_view(shape: GObject) -> Array:
    camera = ParallelCamera(Drawable(800, 800))
    camera.display_object(shape)
    return camera.drawable.pixels


def _causes(mine: Array, reference: Array) -> list[str]:
    return Comparison(mine, reference).causes


def _scene_files(folder: Path) -> dict[str, Callable[[], object]]:
    jobs: dict[str, Callable[[], object]] = {}
    for count in (2_000, 20_000):
        path = folder / f"{count}.scene"
        path.write_text("cube c 1 0 0\n" + "".join(f"group g{at} translate {at} 0 0 c\n" for at in range(count)))
        scene = raster.load(path)
        saving = partial(scene_text, scene, scene.default_camera(Options.size), Options(), folder)
        jobs |= {f"reading {count:,} groups": partial(raster.load, path), f"saving {count:,} groups": saving}
    return jobs


if __name__ == "__main__":
    main()
