import os
import subprocess
import sys
from pathlib import Path

import pytest

from raster.jit.threads import core_count

SCRIPT = """
import os, time
from viewer import head_start
head_start.start()
while not any(name.endswith(".o") for name in os.listdir(os.environ["ZOETROPE_CACHE"])):
    time.sleep(0.05)
"""


@pytest.mark.skipif(core_count() == 1, reason="one core has no use for a second compiler")
def test_another_process_fills_the_cache_and_ignores_the_current_folder(tmp_path):
    (tmp_path / "numpy.py").write_text("raise SystemExit")
    environment = os.environ | {"ZOETROPE_CACHE": str(tmp_path), "PYTHONPATH": str(Path(__file__).parents[2])}
    subprocess.run([sys.executable, "-P", "-c", SCRIPT], cwd=tmp_path, env=environment, check=True, timeout=120)
    assert list(tmp_path.glob("shade_tile_*.o"))
