"""The same jobs as a PyVista user would write them: with_pyvista.py MODEL a.png|a.gif, or FOLDER thumbs.

Like ours, its pictures are smooth-shaded, anti-aliased with four samples and on a dark background.
"""

import sys
from pathlib import Path

import pyvista

FRAMES = 100


def plotter_of(size: tuple[int, int]) -> pyvista.Plotter:
    plotter = pyvista.Plotter(off_screen=True, window_size=list(size))
    plotter.set_background("#1e2128")
    plotter.enable_anti_aliasing("msaa", multi_samples=4)
    return plotter


def one(model: Path, output: Path) -> None:
    plotter = plotter_of((800, 600))
    if model.suffix == ".glb":
        plotter.import_gltf(model)  # with its maps, though with no environment to reflect
    else:
        plotter.add_mesh(pyvista.read(model), smooth_shading=True)
    if model.suffix != ".stl":
        plotter.view_vector((0.53, 0.37, 0.76), viewup=(0, 1, 0))
    if output.suffix == ".gif":
        plotter.open_gif(output, fps=25)
        for step in range(FRAMES):
            plotter.camera.azimuth = 360 * step / FRAMES
            plotter.write_frame()
    else:
        plotter.screenshot(output)
    plotter.close()


def many(folder: Path, thumbnails: Path) -> None:
    """One plotter for all, which is much faster than one for each."""
    thumbnails.mkdir()
    plotter = plotter_of((256, 256))
    for model in sorted(folder.rglob("*.*")):
        actor = plotter.add_mesh(pyvista.read(model), smooth_shading=True, render=False)
        plotter.view_isometric()
        plotter.screenshot(thumbnails / f"{model.name}.png")
        plotter.remove_actor(actor, render=False)
    plotter.close()


if __name__ == "__main__":
    source, target = map(Path, sys.argv[1:])
    (many if source.is_dir() else one)(source, target)
