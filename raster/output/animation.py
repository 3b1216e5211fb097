"""Writing an animation one frame at a time, in flat memory, while the caller renders the next."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from numpy.typing import ArrayLike

from raster.arrays import Array
from raster.output.atomic import PathLike
from raster.output.names import ANIMATION_SUFFIXES, check_fps, is_numbered
from raster.output.pixels import Encode, rgba_copy
from raster.output.stills import settings_for

_WAITING_FRAMES = 3


class Animation:
    """What `open_animation` gives. Frames are encoded in order on a thread of their own."""

    def __init__(self, encode: Encode, worker: ThreadPoolExecutor) -> None:
        self._encode, self._worker = encode, worker
        self._waiting: deque[Future[None]] = deque()
        self._shape: tuple[int, ...] | None = None

    def add(self, pixels: ArrayLike, periods: int = 1) -> None:
        """Copies a Frame or (h, w, 3 or 4) uint8, to last `periods` / fps seconds. Waits if the encoder is behind."""
        rgba = rgba_copy(pixels)
        self._shape = self._shape or rgba.shape
        if rgba.shape != self._shape:
            raise ValueError(f"every frame must have the first one's shape, {self._shape[:2]}, not {rgba.shape[:2]}")
        if periods < 1:
            raise ValueError(f"a frame lasts one period or more, not {periods}")
        self._wait(_WAITING_FRAMES - 1)
        self._waiting.append(self._worker.submit(self._encode, rgba, periods))

    def _wait(self, allowed: int) -> None:
        while len(self._waiting) > allowed:
            self._waiting.popleft().result()

    def _finish(self) -> None:
        if self._shape is None:
            raise ValueError("an animation needs at least one frame")
        self._wait(0)


@contextmanager
def open_animation(
    path: PathLike, fps: float, previews: Iterable[Array] | None = None, quality: int | None = None
) -> Iterator[Animation]:
    """A looping GIF, WebP or MP4, or numbered pictures, as the name asks. It appears only if the block succeeds.

    A GIF has one palette. It is chosen from `previews`, a few typical frames that no other format reads. Without
    them, frames wait in a temporary file and are encoded as the block ends.
    """
    check_fps(fps)
    if quality is not None:
        settings_for(Path(path).suffix.lower(), quality)
    with _encoder(Path(path), fps, previews, quality) as encode:
        worker = ThreadPoolExecutor(1, "zoetrope-encoder")
        try:
            animation = Animation(encode, worker)
            yield animation
            animation._finish()
        finally:
            worker.shutdown(cancel_futures=True)


def _encoder(
    path: Path, fps: float, previews: Iterable[Array] | None, quality: int | None
) -> AbstractContextManager[Encode]:
    match path.suffix.lower():
        case ".gif":
            from raster.output.gif import gif_encoder

            return gif_encoder(path, fps, previews)
        case ".webp":
            from raster.output.webp import webp_encoder

            return webp_encoder(path, fps, quality)
        case ".mp4":
            from raster.output.mp4 import mp4_encoder

            return mp4_encoder(path, fps)
    if is_numbered(path):
        from raster.output.sequence import sequence_encoder

        return sequence_encoder(path, quality)
    raise ValueError(f"{path}: an animation's name ends in {', '.join(ANIMATION_SUFFIXES)}, or is like %04d.png")
