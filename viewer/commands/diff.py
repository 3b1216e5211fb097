"""zoetrope diff: holds a picture against a reference. Exits with 0 if they match, 1 if not, and 2 for bad input."""

import io
from pathlib import Path
from typing import TYPE_CHECKING

from viewer.commands.console import describe, say
from viewer.commands.outputs import check_output
from viewer.commands.parsing import Parser, at_least, number

if TYPE_CHECKING:
    from raster.arrays import Array


def main(argv: list[str]) -> int:
    description = "Say how many pixels of a picture differ from a reference, where, and if it can be told, why."
    parser = Parser(prog="zoetrope diff", description=description, allow_abbrev=False)
    add = parser.add_argument
    add("mine", metavar="MINE", help="a PPM, PNG or other picture")
    add("reference", metavar="REFERENCE")
    add("-o", "--output", metavar="PATH", help="write a picture with the differing pixels marked, yellow to red")
    add("--tolerance", type=at_least(0), default=2, metavar="LEVELS", help="how far a channel may be off (default 2)")
    add("--matching", type=number, default=99.9, metavar="PERCENT", help="how many pixels must be within that (99.9)")
    arguments = parser.read(argv)
    if not 0 <= arguments.matching <= 100:
        parser.error(f"--matching: expected a percentage from 0 to 100, not {arguments.matching:g}")
    from raster.course.compare import Comparison
    from raster.output.stills import save_image

    try:
        if arguments.output:
            check_output(arguments.output, [arguments.mine, arguments.reference])
        pictures = _read(arguments.mine), _read(arguments.reference)
        comparison = Comparison(*pictures, arguments.tolerance, arguments.matching)
        if arguments.output:
            save_image(arguments.output, comparison.picture())
    except (ValueError, OSError) as error:
        say(describe(error))
        return 2
    print(comparison)
    return 0 if comparison.passed else 1


def _read(path: str) -> "Array":
    """(h, w, 4) uint8"""
    import numpy as np
    from PIL import Image, UnidentifiedImageError

    data = Path(path).read_bytes()
    try:
        with Image.open(
            io.BytesIO(data), formats=("PPM", "PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "TGA")
        ) as picture:
            if data.startswith(b"P6") and _written_as_text(data, picture.tile[0].offset, picture.size):
                raise ValueError('CR LF moves every pixel: open the file with "wb", and end the header with one "\\n"')
            if picture.mode.startswith("I"):
                return np.asarray(Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8)).convert("RGBA"))
            return np.asarray(picture.convert("RGBA"))
    except UnidentifiedImageError:
        raise ValueError(f"{path}: not a picture; a PPM file starts with P6, the width, the height and 255") from None
    except (ValueError, OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(f"{path}: {error}") from None


def _written_as_text(data: bytes, start: int, size: tuple[int, int]) -> bool:
    """Whether a binary PPM is too long by just the carriage returns of Windows's line ends, or of its header's."""
    extra = len(data) - start - 3 * size[0] * size[1]
    return extra > 0 and extra in (data.count(b"\r\n", start - 1), data.startswith(b"\r\n", start - 1))
