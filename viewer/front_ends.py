"""Chooses where the viewer appears: in a notebook's cell, a window or the terminal."""

import os
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from raster.camera.camera import Camera
from raster.extras import how_to_install, is_installed
from raster.options import ViewName, parse_options
from raster.pipeline.renderer import checked_camera
from raster.scene.scene import Scene
from raster.scene.snapshot import Viewable
from raster.still import as_scene
from viewer.interaction.document import Request
from viewer.interaction.navigation import suited
from viewer.settings import Settings, load_settings

if TYPE_CHECKING:
    from viewer.notebook.widget import View


def show(scene_or_path: Any, camera: Camera | None = None, **options: Any) -> "View | None":
    """Takes what `raster.render` takes. In a notebook it puts a live view in the cell, and returns that at once.

    Elsewhere it opens a window, or with no display the terminal view, and returns when that is closed.
    """
    view = parse_options({"view": options.pop("view", None)}).get("view")
    request, in_notebook = _aimed(checked_camera(Scene(), camera), view), _is_notebook()
    settings = load_settings().with_flags({"size": camera and camera.size}).with_flags(options)
    if isinstance(scene_or_path, str | os.PathLike) and not in_notebook:
        # As from the command line, so that the file is watched, and edits are offered to be saved.
        request = replace(request, files=(Path(scene_or_path).resolve(strict=True),))
    else:
        request = replace(request, scene=_editable(as_scene(scene_or_path)))
    if not in_notebook:
        explore(request, settings)
        return None
    if not is_installed("notebook"):
        raise ImportError(how_to_install("notebook", "a view in a notebook"))
    from IPython.display import display

    from viewer.notebook.widget import View

    display(view := View(request, settings))
    return view


def explore(request: Request, settings: Settings, motion: str | None = None, in_terminal: bool = False) -> None:
    """In a window; or in the terminal, if that is asked for or there is nothing else."""
    has_terminal = os.isatty(1) and os.environ.get("TERM") != "dumb" and sys.platform != "win32"
    if not in_terminal and (_may_have_display() or not has_terminal):
        from viewer.window import app as window
        from viewer.window.display import NoDisplay

        with suppress(*[NoDisplay] * has_terminal):
            return window.show(request, settings, motion)
    from viewer.terminal import app as terminal

    terminal.show(request, settings, motion)


def _aimed(camera: Camera | None, view: ViewName | None) -> Request:
    """A view is only where the user starts from, so it cannot stay among the options of every frame."""
    if camera and view:
        raise ValueError("a camera and a view both place the eye; give one")
    if view:
        return Request(aim=lambda scene, size: scene.framed(size, view), frames_whole=lambda _: True)
    if camera:
        return Request(aim=lambda _, size: suited(camera, size))
    return Request()


def _editable(given: Viewable) -> Scene:
    """A snapshot cannot be edited, so its meshes and lights are shown in a scene of their own, as they stand."""
    if isinstance(given, Scene):
        return given
    flat, scene = given.flat(), Scene(given.lights, up=given.up)
    scene.camera, scene.look, scene.metres_per_unit = given.camera, dict(given.look), given.metres_per_unit
    scene.marks = list(given.marks)
    meshes = {row: flat.meshes[mesh] for row, mesh in zip(flat.tree.instances.tolist(), flat.mesh, strict=True)}
    for row in flat.visible.nonzero()[0].tolist():
        node = flat.tree.node_at(row)
        if row in meshes or node in flat.tree.lights:
            scene.add(meshes.get(row), flat.world[row], node.name).light = flat.tree.lights.get(node)
    return scene


def _may_have_display() -> bool:
    """Without importing pygame. A Mac always has one, though not where a user who came by ssh could see it."""
    if sys.platform == "darwin":
        return "SSH_TTY" not in os.environ
    return any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")))


def _is_notebook() -> bool:
    """Spyder's console has a kernel too, but shows no widgets."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel") and type(shell).__name__ != "SpyderShell"
