"""Writing a document as a scene file, never over anything that a person wrote."""

import os
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from raster.camera.camera import Camera
from raster.options import Options
from raster.output.atomic import atomic_write, fresh_name
from viewer.interaction.document import Document, stamps_of


def save_document(document: Document, camera: Camera, options: Options, may_replace: bool = True) -> Path:
    """Over the open file if it is just as an earlier save left it, and else under a fresh name. Returns the file."""
    from raster.formats.language.writer import scene_text

    opener, failures = document.request.opener, []
    for target in _targets(document, may_replace):
        try:
            text = scene_text(document.scene, camera, options, target.parent, opener.assets, variant=opener.variant)
            with atomic_write(target) as file:
                file.write(text.encode())
        except OSError as error:
            failures.append(error)
        else:
            _become(document, target, options)
            return target
    raise failures[0]


def _targets(document: Document, may_replace: bool) -> Iterator[Path]:
    """The places to try in turn, since a folder may be read-only, full or gone."""
    from raster.formats.language.writer import written_by_us

    request = document.request
    if may_replace and len(request.files) == 1 and (file := request.files[0]).suffix == ".scene":  # noqa: SIM102
        # A file that another window has saved since is somebody's work too.
        if stamps_of([file])[file] == document.read_stamp and written_by_us(file):
            yield file
    for folder in (os.curdir, os.path.expanduser("~"), tempfile.gettempdir()):
        yield fresh_name(request.stem, ".scene", folder)


def _become(document: Document, saved: Path, options: Options) -> None:
    """From now on the document stands for the saved file, which names its models but no other scene."""
    kept = {file: stamp for file, stamp in document.stamps.items() if file.suffix.lower() != ".scene"}
    document.stamps = kept | stamps_of([saved])
    document.request, document.read_stamp = (
        replace(document.request, files=(saved,), scene=None),
        document.stamps[saved],
    )
    document.scene.look = dict(vars(options))
    document.history.mark_saved()
