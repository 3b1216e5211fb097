"""Draws the gallery and the animations of the docs from the bundled scene: python -m docs.make_images [FOLDER]"""

import sys
from pathlib import Path

import numpy as np

import raster
from raster.camera.transforms import translate
from raster.scene.primitives import sphere, torus
from viewer.paths import find_model

TILE = {"size": (400, 300), "samples": 16}
LOOKS = {
    "default": {},
    "shadows": {"shadows": True},
    "ao": {"ao": True},
    "edges": {"edges": True},
    "grid": {"grid": True},
    "gradient": {"background": "#39486b:#f2b8a0"},
    "ground": {"ground": True, "shadows": True, "background": "transparent"},
    "refined": {"refine": 64, "ground": True, "background": "white:#cfd6e0"},
}
SHADINGS = ("smooth", "gouraud", "flat", "unlit", "wireframe", "depth", "normals", "ids")
INSPECTIONS = {
    "section": {"section": "z"},
    "explode": {"explode": 0.8},
    "xray": {"shading": "xray"},
    "print": {"shading": "print", "view": (35, -15)},
    "outlines": {"outlines": True, "shading": "unlit", "color": "white", "background": "white"},
    "dimensions": {"dimensions": True, "units": "m"},
}
MATERIALS = (
    raster.Material("steelblue", roughness=0.4),
    raster.Material("#ffe29b", metallic=1, roughness=0.3),
    raster.Material("firebrick", roughness=0.6, clearcoat=1),
    raster.Material("indigo", roughness=1, sheen_color="violet", sheen_roughness=0.4),
    raster.Material("gray", metallic=1, roughness=0.2, iridescence=1),
    raster.Material("lightcyan", roughness=0, transmission=1, thickness=1),
)


def make_gallery(world: raster.Scene, folder: Path) -> None:
    raster.render(world, size=(1200, 720), samples=16).save(folder / "scene.jpg")
    # A part in a scene of its own has the default lights and framing, as a model from a file does.
    carousel, engine = raster.Scene(root=world.find("carousel")), raster.Scene()
    for part in world.find("engine").children:
        if part.name != "steam":
            engine.add(part)
    for name, look in LOOKS.items():
        raster.render(carousel, **TILE, **look).save(folder / f"look-{name}.png")
    for shading in SHADINGS:
        raster.render(engine, **TILE, shading=shading).save(folder / f"shading-{shading}.png")
    for name, options in INSPECTIONS.items():
        raster.render(engine, **TILE, **options).save(folder / f"inspect-{name}.png")


def make_figures(folder: Path) -> None:
    balls = raster.Scene()
    for place, material in enumerate(MATERIALS):
        balls.add(sphere().with_material(material), translate(1.2 * place, 0, 0))
    size = (1200, 220)
    camera = balls.framed(size, (0, 10), fov=6)
    raster.render(balls, camera, size=size, samples=16, skybox=True).save(folder / "materials.jpg")
    ring = torus()
    plot = ring.with_values(0.2 * np.sin(9 * ring.vertices[:, 0]), colormap="coolwarm", label="Error (mm)")
    raster.render(plot, **TILE, background="white").save(folder / "values.png")


def make_animations(world: raster.Scene, folder: Path) -> None:
    raster.record(world, folder / "scene.gif", fps=20, size=(600, 380), samples=16)
    fair = raster.Scene(root=world.find("fairground"))
    for motion in ("orbit", "drive-by", "dolly-zoom"):
        raster.record(fair, folder / f"{motion}.gif", motion, 50, 100 / 6, size=(240, 180), grid=True, samples=16)


if __name__ == "__main__":
    images = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent / "images"
    images.mkdir(exist_ok=True)
    island = raster.load(find_model("scene"))
    make_gallery(island, images)
    make_figures(images)
    make_animations(island, images)
