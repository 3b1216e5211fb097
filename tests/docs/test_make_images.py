import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_script_draws_the_docs_images_and_the_readmes_gif_is_small(tmp_path):
    subprocess.run([sys.executable, "-m", "docs.make_images", tmp_path], cwd=ROOT, check=True)
    assert set(os.listdir(tmp_path)) == {image.name for image in ROOT.glob("docs/images/[!.]*")} - {"window.png"}
    assert (tmp_path / "scene.gif").stat().st_size < 3e6
