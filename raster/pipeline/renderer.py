"""The library's way in to the pipeline."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from raster.camera.camera import Camera
from raster.options import Options, Size, parse_options
from raster.pipeline.frame import Frame
from raster.pipeline.setup import Setup
from raster.pipeline.unseen import explain_if_empty
from raster.scene.graph import NodePath
from raster.scene.snapshot import Viewable

if TYPE_CHECKING:
    from raster.pipeline.refinement import Refinement


def checked_camera(scene: object, camera: object) -> Camera | None:
    if not isinstance(scene, Viewable):
        raise TypeError(f"expected a Scene, not {type(scene).__name__}: raster.load makes one")
    if not isinstance(camera, Camera | None):
        raise TypeError(f"expected a Camera, or None to frame the scene, not {type(camera).__name__}")
    return camera


def _shown(scene: Viewable, options: Options) -> Viewable:
    if not (options.isolate or options.explode or options.section or hasattr(scene, "source")):
        return scene
    from raster.scene.arranging import arranged

    return arranged(scene, options)


def _is_surely_same(look: dict[str, Any], earlier: dict[str, Any]) -> bool:
    """A value that can be hashed cannot have been changed in place."""
    try:
        return frozenset(look.items()) == frozenset(earlier.items())
    except TypeError:
        return False


class Renderer:
    """Takes the fields of `raster.options.Options`. Any number of threads may share one."""

    def __init__(self, size: Any = None, **options: Any) -> None:
        self._given = parse_options({"size": size, **options})
        self._last: tuple[Size | None, dict[str, Any], Options | None] = None, {}, None

    def having(self, **options: Any) -> "Renderer":
        return Renderer(**self._given | options)

    def options_for(self, scene: Viewable, camera: Camera | None = None) -> Options:
        """What was given; or else a calibrated camera's size, the scene's own look, and last the defaults."""
        camera = checked_camera(scene, camera) or scene.camera
        size, look = camera.size if camera else None, dict(scene.look)
        last_size, last_look, options = self._last
        if options is None or size != last_size or not _is_surely_same(look, last_look):
            options = Options(**{**parse_options(look), **({"size": size} if size else {}), **self._given})
            self._last = size, look, options
        return options

    def shown(self, scene: Viewable) -> Viewable:
        """The scene as `isolate`, `explode` and `section` leave it: to frame, to measure, to pick from or to draw."""
        return _shown(scene, self.options_for(scene))

    def render(
        self,
        scene: Viewable,
        camera: Camera | None = None,
        out: Frame | None = None,
        *,
        halo: NodePath | None = None,
        progress: Callable[[], object] | None = None,
    ) -> Frame:
        """A new frame, or `out`, an earlier one of the same size, drawn over.

        `halo` marks one instance. `progress` is called after each pass of `refine`.
        """
        if not isinstance(out, Frame | None):
            raise TypeError(f"out must be an earlier Frame, not {type(out).__name__}")
        setup = self._setup(scene, camera, halo)
        if out is not None and out.size != setup.options.size:
            raise ValueError(f"out has size {out.size}, but the picture has size {setup.options.size}")
        if out is not None:
            return out.redrawn(setup, progress)
        frame = Frame(setup).redrawn(setup, progress)
        explain_if_empty(setup, getattr(frame, (setup.options.outputs or ("color",))[0]))
        return frame

    def refining(self, scene: Viewable, camera: Camera | None = None, *, halo: NodePath | None = None) -> "Refinement":
        """The picture that `refine` gives, to be worked on a little at a time."""
        from raster.pipeline.refinement import Refinement

        return Refinement(self._setup(scene, camera, halo))

    def _setup(self, scene: Viewable, camera: Camera | None, halo: NodePath | None) -> Setup:
        options = self.options_for(scene, camera)
        shown = _shown(scene, options)
        flat, assembled, scene = shown.flat(), getattr(shown, "source", shown).flat(), getattr(shown, "whole", shown)
        lights = None if scene.lights is None else tuple(scene.lights)
        look = scene.look
        if options.dimensions != look.get("dimensions", False) or options.color_bar != look.get("color_bar"):
            scene = scene.snapshot().having(vars(options))
        if camera and "view" in self._given:
            raise ValueError("a camera and a view both place the eye; give one")
        if options.view and not camera:
            camera = scene.framed(options.size, options.view, ground=options.ground)
        camera = camera or scene.default_camera(options.size, options.ground)
        if options.color or options.line_width:
            from raster.scene.restyling import restyled

            flat = restyled(flat, options.color, options.line_width)
        halo_row, rest, marks = flat.tree.row(halo) if halo else None, scene._at_rest(), tuple(shown.marks)
        if options.shading == "print":
            from raster.pipeline.effects.legend import PrintLegend

            marks += (PrintLegend(),)
        return Setup(flat, lights, scene.up, camera, options, halo_row, rest, marks, scene.metres_per_unit, assembled)
