import os
import subprocess
import sys
from pathlib import Path


def test_the_cases_and_the_corpus_give_their_right_answers(shared):
    command = [sys.executable, shared / "tools" / "check_files.py", shared / "cases", shared / "corpus"]
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[3])}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
