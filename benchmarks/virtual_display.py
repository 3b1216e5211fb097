"""An X server of our own, for running the real window where there is no screen."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def virtual_display() -> Iterator[str]:
    """Starts Xvfb on a free display, and gives the value for DISPLAY."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1440x900x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            if not (server.stdout and (number := server.stdout.readline().strip())):
                raise RuntimeError("Xvfb did not start")
            yield f":{number}"
        finally:
            server.terminate()
