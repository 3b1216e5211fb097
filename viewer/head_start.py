"""Shortens a first run: while it compiles the early stages, another process compiles the late ones."""

import atexit
import functools
import os
import subprocess
import sys
from typing import Any

from raster.jit.kernel import Kernel
from raster.jit.threads import core_count


@functools.cache
def start() -> None:
    """The two processes share nothing but the cache, so it does not matter if this one fails."""
    if core_count() > 1:
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        quiet = subprocess.DEVNULL
        helper = subprocess.Popen(
            [sys.executable, "-P", __file__], env=environment, stdin=quiet, stdout=quiet, stderr=quiet
        )
        atexit.register(helper.wait)
        atexit.register(helper.kill)


def compile_ahead() -> None:
    from raster.pipeline import binning, cull, resolve, transform
    from raster.pipeline.effects import floor, occlusion, shadows
    from raster.pipeline.shade import blinn, interpolate, packets, planes

    # Nearly every picture needs these, and then the bundled scene needs those.
    usual: list[Kernel[..., Any]] = [packets.shade_plane, transform.transform, cull.cull, binning.bin_items]
    usual += [
        interpolate.interpolate_normals,
        planes.set_up_planes,
        blinn.add_highlights,
        packets.accumulate,
        resolve.resolve,
    ]
    for kernel in (*usual, shadows.receive_shadow, floor.draw_ground, occlusion.darken_creases):
        kernel.store(beside_install=False)


if __name__ == "__main__":
    compile_ahead()
