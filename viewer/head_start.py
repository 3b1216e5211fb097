"""Shortens a first run: while it compiles the early stages, another process compiles the late ones."""

import atexit
import functools
import os
import subprocess
import sys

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

    # The first process compiles from the start of the pipeline, with preparing meshes. This one starts at the end.
    from raster.pipeline.resolve import pixels
    from raster.pipeline.shade import packets

    for kernel in (packets.shade_tile, pixels.resolve):
        kernel.store(beside_install=False)


if __name__ == "__main__":
    compile_ahead()
