import os
import subprocess
import sys
from pathlib import Path


def test_awkward_scenes_stay_within_bounds():
    command = [sys.executable, "-m", "tests.raster.pipeline.stress", "0", "300"]
    environment = os.environ | {"ZOETROPE_BOUNDSCHECK": "1"}
    done = subprocess.run(command, cwd=Path(__file__).parents[3], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert int(done.stdout.split()[0]) > 150
