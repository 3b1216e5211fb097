import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize("folder", ["cases", "reports", "corpus", "animated", "formats"])
def test_real_and_odd_files_give_their_right_answers(shared, folder):
    command = [sys.executable, shared / "tools" / "check_files.py", shared / folder]
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[3])}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
