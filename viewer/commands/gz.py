"""zoetrope gz: the course's application, which draws one .asc file with the Gz renderer."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from raster.errors import FormatError
from raster.options import parse_size
from viewer.commands.console import announce_compiling, say
from viewer.commands.outputs import check_output
from viewer.commands.parsing import Parser, at_least, checked, number

if TYPE_CHECKING:
    from raster.course.gz import GzRender

_CAMERA = ("position", "lookat", "worldup", "fov")


def _parser() -> Parser:
    description = "Draw an .asc file as the course's Gz renderer does, to hold your own rasterizer against."
    parser = Parser(prog="zoetrope gz", description=description, allow_abbrev=False)
    add, xyz = parser.add_argument, ("X", "Y", "Z")
    add("file", metavar="FILE.asc")
    add("--position", "--eye", nargs=3, type=number, metavar=xyz, help="the image plane's centre (default -10 5 -10)")
    add("--lookat", "--target", nargs=3, type=number, metavar=xyz, help="default 0 0 0")
    add("--worldup", "--up", nargs=3, type=number, metavar=xyz, help="default 0 1 0")
    add("--fov", type=number, metavar="DEG", help="default 35")
    add("--shading", type=str.lower, choices=("flat", "gouraud", "phong"), default="flat", help="default flat")
    add("--screen-space", action="store_true", help="the file's vertices are already on the screen: use no matrices")
    add("--size", type=checked(parse_size), default=(256, 256), metavar="WxH", help="default 256x256")
    add("--inspect", nargs=2, type=at_least(0), metavar=("X", "Y"), help="explain this pixel; 0 0 is the top left")
    add("-o", "--output", metavar="PATH", help="write a .ppm or .png, and open no window")
    return parser


def main(argv: list[str]) -> int:
    parser = _parser()
    arguments = parser.read(argv)
    if arguments.screen_space and any(getattr(arguments, name) is not None for name in _CAMERA):
        parser.error("--screen-space uses no camera, so it cannot go with --position, --lookat, --worldup or --fov")
    if arguments.output:
        check_output(arguments.output, [arguments.file])
    announce_compiling()
    render = _draw(arguments)
    if arguments.inspect:
        x, y = arguments.inspect
        explained = render.inspect(x, y) or "no triangle covers it, so the background shows"
        print(f"pixel ({x}, {y})\n{explained}")
    if arguments.output:
        render.flush(arguments.output)
    elif not arguments.inspect:
        _show(render, Path(arguments.file).name)
    return 0


def _show(render: "GzRender", title: str) -> None:
    from viewer.window.picture import show_image

    try:
        show_image(render.flush(), title)
    except OSError as error:
        raise OSError(f"{error}; add -o FILE.ppm or -o FILE.png to write the picture instead") from None


def _draw(arguments: argparse.Namespace) -> "GzRender":
    import numpy as np

    from raster.course.gz import MODEL_MATRICES, GzRender
    from raster.course.gz_camera import GzCamera
    from raster.course.gz_shading import flat_color
    from raster.formats.course.asc import parse_triangles
    from raster.formats.source import Source

    source = Source(arguments.file)
    try:
        triangles = parse_triangles(source)[..., :6]
    except FormatError:
        if source.path.suffix.lower() == ".asc":
            raise
        raise source.error("gz draws only .asc triangles; for other models, leave out the word gz") from None
    if not len(triangles):
        raise source.error("the file holds no triangles")
    if not (usable := np.isfinite(triangles).all(axis=(1, 2))).all():
        raise source.error(f"triangle {usable.argmin() + 1} has a number that is not finite")
    given = {name: value for name in _CAMERA if (value := getattr(arguments, name)) is not None}
    render = GzRender(*arguments.size)
    render.put_camera(GzCamera(**given))
    render.begin_render(arguments.screen_space)
    for matrix in () if arguments.screen_space else MODEL_MATRICES:
        render.push_matrix(matrix)
    render.put_attribute(shading=arguments.shading)
    render.put_triangles(triangles[..., :3], triangles[..., 3:], flat_color(triangles[:, 0, 3:]))
    if render.triangles.max() < 0:
        in_screen_space = not arguments.screen_space and triangles[..., 2].min() > 1e6
        hint = "; its z values look like screen z, so try --screen-space" if in_screen_space else ""
        behind = f"{render.skipped} of {len(triangles)} are behind the view plane"
        say(f"warning: no triangle {f'shows: {behind}' if render.skipped else 'covers a pixel'}{hint}")
    return render
