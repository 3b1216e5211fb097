"""Frames at 1920×1080 beside Mesa's llvmpipe: the same scene, cameras, shading, culling and threads, in turn."""

import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

import raster
from benchmarks.meshes import torus, torus_knot
from benchmarks.with_gltf_shader import gltf_painter
from benchmarks.with_llvmpipe import Llvmpipe
from raster.camera.transforms import rotate, translate
from raster.jit.threads import core_count

SIZE = (1920, 1080)
SHARED = Path(__file__).parents[2] / "shared"
SCAN = SHARED / "corpus/common-3d/igea.ply"
"""Cyberware's scan of the head of Igea."""
ROUNDS, FRAMES = 3, 8
LEAST_PSNR = 30


@dataclass
class Load:
    mesh: raster.Mesh
    target: int
    transforms: list = field(default_factory=lambda: [np.eye(4)])
    closeness: float = 1.0
    """The eye's distance, as a share of the one that frames the whole."""
    samples: int = 1
    sweep: float = 360.0
    """Degrees that the camera moves round the scene."""

    def scene(self):
        scene = raster.Scene()
        for transform in self.transforms:
            scene.add(self.mesh, transform)
        return scene

    def cameras(self, scene):
        framed = scene.default_camera(SIZE)
        centre = scene.bounds().mean(axis=0)
        away = np.array([0, 0.25, 1, 0]) * framed.distance * self.closeness
        angles = np.linspace(-self.sweep / 2, self.sweep / 2, FRAMES, endpoint=False) + 7
        return [framed.moved(centre + (rotate(angle, (0, 1, 0)) @ away)[:3], centre) for angle in angles]

    def painters(self, llvmpipe, scene):
        return llvmpipe.painter(self.mesh, self.transforms, SIZE, self.samples), our_painter(self, scene)


@dataclass
class FileLoad(Load):
    """`mesh` is the path of a glTF file."""

    def scene(self):
        return raster.load(self.mesh)

    def painters(self, llvmpipe, scene):
        return gltf_painter(llvmpipe, scene, SIZE), our_painter(self, scene, cull="auto")


class Interior(FileLoad):
    def cameras(self, scene):
        """A walk along the longest axis, at a person's height, looking from side to side."""
        steps = np.linspace(0, 1, FRAMES)
        eyes = [np.array([-9 + 12 * step, 1.7, -0.3]) for step in steps]
        return [
            raster.Camera.perspective(eye, eye + np.array([5, 0.6, 2.5 * np.sin(8 * step)]), fov=60)
            for eye, step in zip(eyes, steps, strict=True)
        ]


def scan():
    mesh = raster.load(SCAN).flat().tree.meshes[0]
    vertices, normals = mesh.vertices.astype(np.float32), np.zeros(mesh.vertices.shape, np.float32)
    a, b, c = vertices[mesh.faces.T]
    np.add.at(normals, mesh.faces, np.cross(b - a, c - a)[:, None])
    return raster.Mesh(vertices, mesh.faces, normals / np.linalg.norm(normals, axis=1, keepdims=True))


def textured():
    x, y = np.indices((1024, 1024)) / 1024 * 2 * np.pi
    image = 0.55 + 0.4 * np.dstack([np.sin(9 * x) * np.sin(9 * y), np.sin(4 * x + 7 * y), np.cos(13 * y)])
    return torus_knot(6000, material=raster.Material(texture=image))


def crowd():
    rng = np.random.default_rng(1)
    places = np.indices((25, 20, 20)).reshape(3, -1).T * 1.5
    return [translate(*place) @ rotate(rng.uniform(0, 360), rng.normal(size=3)) for place in places]


def cloud():
    knot = torus_knot(20_000_000)
    return raster.Mesh(knot.vertices, colors=0.5 + 0.5 * knot.normals)


def sheets():
    """Eight rippled sheets that each fill the picture, listed from the farthest, which is the worst order."""
    x, y = np.meshgrid(np.linspace(-2, 2, 33), np.linspace(-1.2, 1.2, 17))
    corner = np.arange(x.size).reshape(x.shape)[:-1, :-1].ravel()
    faces = (corner[:, None] + [0, 1, 34, 0, 34, 33]).reshape(-1, 3)
    vertices = np.dstack([x, y, 0.02 * np.sin(6 * x)]).reshape(-1, 3).astype(np.float32)
    normals = np.dstack([-0.12 * np.cos(6 * x), 0 * x, 1 + 0 * x]).reshape(-1, 3)
    stack = [translate(0, 0, 0.05 * layer) for layer in range(8)]
    return Load(raster.Mesh(vertices, faces, normals), 4, stack, closeness=0.4, sweep=16)


LOADS = {
    "Sponza, from inside": lambda: Interior(SHARED / "fidelity/models/Sponza.glb", 6),
    "DamagedHelmet, filling the view": lambda: FileLoad(
        SHARED / "corpus/khronos-copies/DamagedHelmet/DamagedHelmet.glb", 6, closeness=0.5
    ),
    "2CylinderEngine": lambda: FileLoad(SHARED / "corpus/khronos-copies/2CylinderEngine.glb", 6),
    "1k triangles": lambda: Load(torus_knot(1000), 4),
    "6k, close up": lambda: Load(torus_knot(6000), 4, closeness=0.45, sweep=60),
    "6k, mipmapped texture": lambda: Load(textured(), 4),
    "a real 100k scan": lambda: Load(scan(), 4),
    "the same, 4 samples": lambda: Load(scan(), 4, samples=4),
    "1M, one mesh": lambda: Load(torus_knot(1_000_000), 20),
    "1.5M, as 10,000 instances": lambda: Load(torus(15, 5), 20, crowd()),
    "10M": lambda: Load(torus_knot(10_000_000), 20),
    "10M points": lambda: Load(cloud(), 4),
    "eight layers of overdraw": sheets,
}


def our_painter(load, scene, **options):
    options = {"samples": load.samples, "cull": "back", "point_size": 1, "outputs": ("color",), **options}
    renderer = raster.Renderer(SIZE, **options)
    frame = renderer.render(scene)
    return lambda camera: renderer.render(scene, camera, out=frame).color


def psnr(one, other):
    return 10 * np.log10(255**2 / np.mean((one[..., :3].astype(float) - other[..., :3]) ** 2))


def seconds_per_frame(paint, cameras):
    start = time.perf_counter()
    for camera in cameras:
        paint(camera)
    return (time.perf_counter() - start) / len(cameras)


def main(names=tuple(LOADS)):
    llvmpipe = Llvmpipe()
    print(f"{llvmpipe.name}; {core_count()} threads.\n")
    print("| load | covered | llvmpipe, ms | Zoetrope, ms | ratio | target | PSNR, dB |\n|---|--:|--:|--:|--:|--:|--:|")
    for name in names:
        try:
            load = LOADS[name]()
            scene = load.scene()
        except FileNotFoundError:
            print(f"| {name} | needs ../shared |")
            continue
        cameras = load.cameras(scene)
        painters = load.painters(llvmpipe, scene)
        match = min(psnr(*(paint(camera) for paint in painters)) for camera in cameras[:: FRAMES // 2])
        if match < LEAST_PSNR:
            raise SystemExit(f"{name}: the pictures differ, at {match:.1f} dB")
        covered = np.mean([raster.render(scene, camera, size=(192, 108)).ids >= 0 for camera in cameras])
        rounds = [[seconds_per_frame(paint, cameras) for paint in painters] for _ in range(ROUNDS)]
        theirs, ours = 1000 * np.median(rounds, axis=0)
        figures = f"{theirs:.1f} | {ours:.2f} | {theirs / ours:.1f}× | {load.target}× | {match:.0f}"
        print(f"| {name} | {covered:.0%} | {figures} |", flush=True)
