"""Writing a document as a scene file, never over anything that a person wrote."""

from dataclasses import replace
from pathlib import Path

from raster.camera.camera import Camera
from raster.options import Options
from raster.output.atomic import atomic_write, fresh_name
from viewer.interaction.document import Document, stamps_of


def save_document(document: Document, camera: Camera, options: Options, may_replace: bool = True) -> Path:
    """Over the open file if it is just as an earlier save left it, and else under a fresh name. Returns the file."""
    from raster.formats.language.writer import scene_text, written_by_us

    request = document.request
    target = request.files[0] if request.files else Path(request.stem)
    # A file that another window has saved since is somebody's work too.
    untouched = len(request.files) == 1 and stamps_of([target])[target] == document.read_stamp
    if not (may_replace and untouched and target.suffix == ".scene" and written_by_us(target)):
        target = fresh_name(request.stem, ".scene")
    text = scene_text(document.scene, camera, options, target.parent, request.opener.assets)
    with atomic_write(target) as file:
        file.write(text.encode())
    _become(document, target, options)
    return target


def _become(document: Document, saved: Path, options: Options) -> None:
    """From now on the document stands for the saved file, which names its models but no other scene file."""
    models = {file for file in document.scene.sources.values() if file.suffix.lower() != ".scene"}
    kept = {file.absolute(): stamp for file, stamp in document.stamps.items() if file.absolute() in models}
    document.stamps = kept | stamps_of([saved])
    document.request, document.read_stamp = (
        replace(document.request, files=(saved,), scene=None),
        document.stamps[saved],
    )
    document.scene.look = dict(vars(options))
    document.history.mark_saved()
