"""From the camera flags to a camera."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from raster.arrays import unit
from raster.camera.camera import DEFAULT_FOV, Camera
from raster.camera.framing import DEFAULT_VIEW, FILL, VIEWS, ViewName, box_of
from raster.options import Size
from raster.scene.scene import Scene

_STEEPEST = 89.999


@dataclass(frozen=True)
class View:
    """A field for each camera flag. None is not given."""

    view: str | None = None
    azimuth: float | None = None
    elevation: float | None = None
    zoom: float | None = None
    eye: Sequence[float] | None = None
    target: Sequence[float] | None = None
    up: Sequence[float] | None = None
    fov: float | None = None
    ortho: bool = False
    height: float | None = None
    camera: int | None = None
    camera_up: Sequence[float] | None = None
    near: float | None = None
    far: float | None = None
    aspect: float | None = None
    shift: Sequence[float] | None = None

    def __post_init__(self) -> None:
        if (framing := self._framing_flag) and (self.eye or self.camera is not None):
            raise ValueError(f"--{framing} and {'--eye' if self.eye else '--camera'} both place the camera; give one")
        if abs(self.elevation or 0) > 90:
            raise ValueError(f"--elevation runs from -90 to 90, not {self.elevation:g}")
        # Finds what is wrong whatever the model, before it is loaded.
        if self.camera is None and bool(self.eye) == bool(self.target):
            self.camera_for(Scene(), (1, 1))

    def camera_for(self, scene: Scene, size: Size, fov: float = DEFAULT_FOV) -> Camera:
        """The camera that the flags ask for. `--up` becomes the scene's up too, since that also sets the floor."""
        if self.up:
            scene.up = unit(self.up)
        camera = self._placed(scene, size, fov if self.fov is None else self.fov)
        camera = camera.moved(self.eye or camera.eye, self.target or camera.target, self.camera_up or self.up)
        cuts = {name: value for name in ("near", "far", "aspect") if (value := getattr(self, name)) is not None}
        camera = replace(self._with_lens(camera, scene, size), **cuts)
        camera = replace(camera, extent=camera.extent / self.zoom) if self.zoom else camera
        return replace(camera, shift=(self.shift[0], self.shift[1])) if self.shift else camera

    def frames_whole(self, scene: Scene) -> bool:
        """Whether the camera's distance is left to us."""
        return not (self.eye or self.target or self.height or self.zoom) and self._own_camera(scene) is None

    @property
    def _framing_flag(self) -> str | None:
        return next((name for name in ("view", "azimuth", "elevation") if getattr(self, name) is not None), None)

    def _own_camera(self, scene: Scene) -> Camera | None:
        if self.camera is None:
            return None if self._framing_flag or (self.eye and self.target) else scene.camera
        if self.camera >= len(scene.cameras):
            have = f"only 0 to {len(scene.cameras) - 1}" if scene.cameras else "none"
            raise ValueError(f"there is no camera {self.camera}: the file has {have}")
        return scene.cameras[self.camera]

    def _placed(self, scene: Scene, size: Size, fov: float) -> Camera:
        if own := self._own_camera(scene):
            return own
        if self.eye:
            return Camera.perspective(self.eye, self.target or box_of(scene.support).mean(axis=0), scene.up, fov)
        whole = scene.framed(size, self._direction, fov, self._is_orthographic)
        return whole.moved(whole.eye - whole.target + self.target, self.target) if self.target else whole

    @property
    def _direction(self) -> ViewName:
        """An angle that is not given is the named view's."""
        name = self.view or DEFAULT_VIEW
        if name not in VIEWS or (self.azimuth is None and self.elevation is None):
            return name
        azimuth, elevation = (
            named if given is None else given
            for named, given in zip(VIEWS[name], (self.azimuth, self.elevation), strict=True)
        )
        # From straight above, the azimuth would have nothing to turn.
        return azimuth, min(max(elevation, -_STEEPEST), _STEEPEST)

    @property
    def _is_orthographic(self) -> bool:
        return self.ortho or self.height is not None

    def _with_lens(self, camera: Camera, scene: Scene, size: Size) -> Camera:
        own = self._own_camera(scene)
        if own and self.fov is not None:
            extent = Camera.perspective(camera.eye, camera.target, fov=self.fov).extent
            near = None if camera.is_orthographic else camera.near
            camera = replace(camera, is_orthographic=False, extent=extent, near=near)
        if not self._is_orthographic:
            return camera
        height = camera.height if self.height is None else self.height
        if self.eye and not own and self.height is None and self.fov is None:
            sides = np.vstack([camera.axes[:2], -camera.axes[:2]])
            reach = (scene.support(sides) - sides @ camera.target) / np.tile([size[0] / size[1], 1], 2)
            height = 2 * reach.max() / FILL or height
        return replace(camera, is_orthographic=True, extent=float(height))
