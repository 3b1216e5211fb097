"""H.264 in MP4, through the ffmpeg program that the `mp4` extra installs."""

import errno
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from raster.arrays import Array
from raster.extras import how_to_install
from raster.output.atomic import drafted
from raster.output.pixels import Encode, on_white

# Players need 4:2:0, which needs even sides: an odd one gets its last row or column twice.
_FILTERS = (
    "pad=ceil(iw/2)*2:ceil(ih/2)*2,fillborders=right={odd_width}:bottom={odd_height}:mode=smear,"
    "scale=out_color_matrix=bt709:flags=accurate_rnd,format=yuv420p,"
    "setparams=colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1"
)


def ffmpeg_program() -> str:
    try:
        import imageio_ffmpeg
    except ImportError:
        raise ImportError(how_to_install("mp4", "MP4")) from None
    return str(imageio_ffmpeg.get_ffmpeg_exe())


@contextmanager
def mp4_encoder(path: Path, fps: float) -> Iterator[Encode]:
    program = ffmpeg_program()
    process: subprocess.Popen[bytes] | None = None
    with drafted(path) as draft, tempfile.TemporaryFile() as log:

        def encode(rgba: Array, periods: int) -> None:
            nonlocal process
            if process is None:
                process = subprocess.Popen(_command(program, rgba, fps, draft), stdin=subprocess.PIPE, stderr=log)
            assert process.stdin
            pixels = on_white(rgba)
            try:
                for _ in range(periods):
                    process.stdin.write(pixels.data)
            except OSError as error:
                # On Windows, a closed pipe is an invalid argument.
                raise BrokenPipeError if error.errno == errno.EINVAL else error from None

        try:
            # A broken pipe means that ffmpeg has stopped, and its log says why.
            with suppress(BrokenPipeError):
                yield encode
            assert process
            process.communicate()
        finally:
            if process and process.returncode is None:
                process.kill()
                process.communicate()
        if process.returncode:
            log.seek(0)
            cause = log.readline().decode(errors="replace").strip() or f"status {process.returncode}"
            raise OSError(f"{path}: ffmpeg failed: {cause}")


def _command(program: str, rgba: Array, fps: float, draft: Path) -> list[str]:
    height, width = rgba.shape[:2]
    source = (
        f"-loglevel error -xerror -f rawvideo -pixel_format rgba -video_size {width}x{height} -framerate {fps} -i -"
    )
    filters = _FILTERS.format(odd_width=width % 2, odd_height=height % 2)
    target = f"-vf {filters} -c:v libx264 -preset veryfast -crf 17 -movflags +faststart -f mp4"
    return [program, *source.split(), *target.split(), str(draft)]
