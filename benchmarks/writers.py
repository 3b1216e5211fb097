"""Each writer alone, on frames of the bundled scene that are already drawn."""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import raster
from raster.camera.motions import make_motion
from raster.output.animation import open_animation
from raster.output.names import is_animation
from viewer.paths import find_model

SIZES = ((128, 128), (800, 600), (1920, 1080))
OUTPUTS = ("a.png", "a.jpg", "a.ppm", "a.npz", "a.gif", "a.webp", "a.mp4", "%03d.png")
FRAMES = 25
"""The first quarter of a 100-frame orbit. An animation's time includes its start, such as choosing a palette."""
REPEATS = 3


def main() -> None:
    columns = [_column(size) for size in SIZES]
    print("Time and bytes for each frame.\n")
    print(f"| output | {' | '.join(f'{width}×{height}' for width, height in SIZES)} |\n{'|---' * (1 + len(SIZES))}|")
    for output, *cells in zip(OUTPUTS, *columns, strict=True):
        print(f"| `{output}` | {' | '.join(cells)} |")


def _column(size: tuple[int, int]) -> list[str]:
    scene = raster.load(find_model("scene"))
    orbit = make_motion("orbit", scene.default_camera(size))
    renderer = raster.Renderer(size, outputs=("color",))
    pictures = [renderer.render(scene, orbit(step / 100).camera).color.copy() for step in range(FRAMES)]
    still = raster.render(scene, size=size, outputs=("color", "depth", "ids", "normals"))

    def animate(path: Path) -> None:
        with open_animation(path, 25, pictures[::3]) as animation:
            for picture in pictures:
                animation.add(picture)

    return [_cell(name, animate, FRAMES) if is_animation(name) else _cell(name, still.save, 1) for name in OUTPUTS]


def _cell(name: str, write: Callable[[Path], None], frames: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        seconds = []
        # The median leaves out the first run's imports and kernels.
        for _ in range(REPEATS):
            start = time.perf_counter()
            write(Path(folder, name))
            seconds.append(time.perf_counter() - start)
        written = sum(file.stat().st_size for file in Path(folder).iterdir())
    return f"{1000 * statistics.median(seconds) / frames:.1f} ms, {written / frames / 1000:,.1f} kB"
