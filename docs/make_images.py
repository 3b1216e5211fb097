"""Draws the gallery and the animations of the docs from the bundled scene: python -m docs.make_images [FOLDER]"""

import sys
from pathlib import Path

import raster
from raster.options import SHADINGS
from viewer.paths import find_model

TILE = {"size": (400, 300), "samples": 16}
STUDIO = {"shadows": True, "ground": True, "ao": True, "background": "white:#cfd6e0"}
LOOKS = {
    "default": {},
    "shadows": {"shadows": True},
    "ao": {"ao": True},
    "edges": {"edges": True},
    "grid": {"grid": True},
    "gradient": {"background": "#39486b:#f2b8a0"},
    "ground": {"ground": True, "shadows": True, "background": "transparent"},
    "studio": STUDIO,
}


def make_gallery(world: raster.Scene, folder: Path) -> None:
    raster.render(world, size=(1200, 720), samples=16).save(folder / "scene.jpg")
    # A part in a scene of its own has the default lights and framing, as a model from a file does.
    carousel, engine = (raster.Scene(root=world.find(name)) for name in ("carousel", "engine"))
    for name, look in LOOKS.items():
        raster.render(carousel, **TILE, **look).save(folder / f"look-{name}.png")
    for shading in SHADINGS:
        raster.render(engine, **TILE, shading=shading).save(folder / f"shading-{shading}.png")


def make_animations(world: raster.Scene, folder: Path) -> None:
    raster.record(world, folder / "scene.gif", frames=68, fps=100 / 6, size=(520, 340), samples=16)
    fair = raster.Scene(root=world.find("fairground"))
    for motion in ("orbit", "drive-by", "dolly-zoom"):
        raster.record(fair, folder / f"{motion}.gif", motion, 50, 100 / 6, size=(240, 180), grid=True, samples=16)


if __name__ == "__main__":
    images = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent / "images"
    images.mkdir(exist_ok=True)
    island = raster.load(find_model("scene"))
    make_gallery(island, images)
    make_animations(island, images)
