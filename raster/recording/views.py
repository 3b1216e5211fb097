"""Several views of one moment: as a sheet, as stacked arrays, or as a picture each."""

import math
import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, BinaryIO, overload

import numpy as np

from raster.arrays import Array
from raster.camera.camera import Camera
from raster.camera.view_sets import USUAL_VIEWS, cameras_for
from raster.jit.threads import core_count
from raster.options import Size
from raster.output.names import has_number
from raster.output.sequence import numbered_files
from raster.output.stills import (
    Stack,
    Target,
    path_arrays,
    png_bytes,
    save_arrays,
    save_depth,
    save_image,
    save_mask,
    suffix_for,
)
from raster.pipeline.frame import Frame, Paths
from raster.pipeline.renderer import Renderer
from raster.scene.graph import Node
from raster.scene.snapshot import Snapshot
from raster.still import as_scene

_USUAL_OUTPUTS = ("color", "depth", "ids")


def render_views(
    scene_or_path: Any,
    views: int | Iterable[Any] | Mapping[str, Any] = USUAL_VIEWS,
    *,
    orthographic: bool = False,
    columns: int | None = None,
    captions: bool = True,
    progress: Callable[[], object] | None = None,
    **options: Any,
) -> "Views":
    """Each view is a name, an azimuth and an elevation, or a camera; or `views` is a number of them, all round.

    A mapping's keys are captions. `size` is that of one view. `progress` is called after each one that is saved.
    """
    if options.get("view"):
        raise ValueError("render_views takes views, not view")
    scene = as_scene(scene_or_path).snapshot()
    resolved = Renderer(**options).options_for(scene)
    bare = scene.having(vars(resolved) | {"color_bar": False})
    cameras, titles = cameras_for(views, lambda view: bare.framed(resolved.size, view, orthographic=orthographic))
    return Views(scene, cameras, titles if captions else [], columns, progress, options)


class Views(Sequence[Frame]):
    """A frame is drawn each time it is asked for, and none is kept, so there may be any number."""

    def __init__(
        self,
        scene: Snapshot,
        cameras: list[Camera],
        captions: list[str],
        columns: int | None,
        progress: Callable[[], object] | None,
        options: dict[str, Any],
    ) -> None:
        if columns is not None and not (isinstance(columns, numbers.Integral) and columns > 0):
            raise ValueError(f"columns is a whole number from 1 up, not {columns!r}")
        self.cameras, self._scene, self._captions, self._columns = cameras, scene, captions, columns
        self._progress, self._options = progress or (lambda: None), options
        self._resolved = Renderer(**options).options_for(scene, cameras[0])

    def __len__(self) -> int:
        return len(self.cameras)

    @overload
    def __getitem__(self, index: int) -> Frame: ...
    @overload
    def __getitem__(self, index: slice) -> list[Frame]: ...
    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        return self._drawn(self.cameras[index])

    def _drawn(self, camera: Camera, **changes: Any) -> Frame:
        return Renderer(**self._options | changes).render(self._scene, camera)

    def _common_size(self) -> Size:
        renderer = Renderer(**self._options)
        if len(sizes := {renderer.options_for(self._scene, camera).size for camera in self.cameras}) > 1:
            raise ValueError("views of different sizes cannot share a file: give a numbered name, as view-%03d.png")
        return sizes.pop()

    def sheet(self) -> Array:
        """(h, w, 4) uint8: the views in rows, with their captions and one colour bar."""
        from raster.recording.sheet import sheet_of

        def picture(number: int) -> Array:
            # The print view's legend is drawn once, with the first.
            bare = {} if self._resolved.shading == "print" and not number else {"color_bar": False}
            color = self._drawn(self.cameras[number], outputs="color", **bare).color
            self._progress()
            return color

        columns = min(len(self), self._columns or (len(self) if len(self) < 4 else math.ceil(math.sqrt(len(self)))))
        self._common_size()
        return sheet_of(picture, len(self), columns, self._captions, self._scene.flat(), self._resolved)

    def save(self, path: Target, format: str | None = None, *, quality: int | None = None) -> None:
        """A sheet; a picture each, if the name has a %d; or as .npz, a frame's arrays with a first axis of views."""
        suffix = suffix_for(path, format)
        if isinstance(path, str | Path) and has_number(path):
            outputs = self._resolved.outputs if suffix == ".npz" else ("color",)
            self._save_each(path, outputs, lambda file, frame: frame.save(file, suffix, quality=quality))
        elif suffix == ".npz":
            self._save_stacked(path)
        else:
            save_image(path, self.sheet(), format, quality)

    def save_depth(self, pattern: str | Path, scale: float = 1000.0) -> None:
        """As `Frame.save_depth`, to names such as depth/%03d.png."""
        self._save_each(_png(pattern), ("depth",), lambda file, frame: save_depth(file, frame.depth, scale))

    def save_mask(self, pattern: str | Path, node: str | Node | None = None) -> None:
        """PNGs that are white where a node shows, or with none, anything."""

        def write(file: BinaryIO, frame: Frame) -> None:
            save_mask(file, frame.ids >= 0 if node is None else frame.mask(node))

        self._save_each(_png(pattern), ("ids",), write)

    def _save_each(self, pattern: str | Path, outputs: Sequence[str], write: Callable[[BinaryIO, Frame], None]) -> None:
        """Encoding takes longer than drawing, so each thread does both for views of its own."""
        if len(self) > 1 and not has_number(pattern):
            raise ValueError(f"{pattern}: several views need a name with a number in it, such as view-%03d.png")
        threads = min(len(self), self._resolved.threads or core_count())
        with numbered_files(Path(pattern)) as next_draft, ThreadPoolExecutor(threads) as pool:

            def work(camera: Camera, path: Path) -> None:
                with path.open("xb") as file:
                    write(file, self._drawn(camera, outputs=outputs, threads=1 if threads > 1 else None))

            drafts = [next_draft() for _ in self.cameras]
            # The first prepares the scene for the rest.
            work(self.cameras[0], drafts[0])
            self._progress()
            for _ in pool.map(work, self.cameras[1:], drafts[1:]):
                self._progress()

    def _save_stacked(self, path: Target) -> None:
        size, names = self._common_size(), self._resolved.outputs or _USUAL_OUTPUTS

        def layers(name: str) -> Iterable[Array]:
            for number, camera in enumerate(self.cameras):
                yield getattr(self._drawn(camera, outputs=name), name)
                if (number + names.index(name) * len(self) + 1) % len(names) == 0:
                    self._progress()

        arrays: dict[str, Any] = {name: Stack(len(self), layers(name)) for name in names}
        if "ids" in names:
            arrays |= path_arrays(["/".join(each) for each in Paths(self._scene.flat().tree)])
        intrinsics, poses = zip(*(camera.to_opencv(size) for camera in self.cameras), strict=True)
        are_orthographic = [camera.is_orthographic for camera in self.cameras]
        save_arrays(path, **arrays, K=intrinsics, world_to_camera=poses, orthographic=are_orthographic)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self.sheet(), dtype)

    def _repr_png_(self) -> bytes:
        return png_bytes(self.sheet())


def _png(pattern: str | Path) -> str | Path:
    if suffix_for(pattern, None) != ".png":
        raise ValueError(f"{pattern}: the name of a depth picture or a mask ends in .png")
    return pattern
