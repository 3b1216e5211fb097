"""Opening a stage whose layers reach no further than a model's side files may.

OpenUSD would follow an asset path anywhere. So it is given none: each layer is read here and opened without a name, and
its paths are replaced by those of other such layers, or by tickets that stand for textures and for what is missing.
"""

import re
import zipfile
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any

from pxr import Sdf, Tf, Usd, UsdUtils

from raster.errors import FormatError
from raster.formats.archives import Archive
from raster.formats.common.guarded import allow
from raster.formats.common.side_files import SideFileError, locate, mention, read_side_file
from raster.formats.source import Source, quoted
from raster.formats.usd.value_clips import spell_out_templates

_LAYER = re.compile(r"(?is).*\.usd[acz]?\]*")
_MEMBER = re.compile(r"(?is)([^[]*\.usdz)\[(.+)\]")
_LONGEST_TITLE = 1000
_TICKET = re.compile(r"anon:ticket:(\d+)")


class Layers:
    """`cleanup` keeps the files that binary layers are mapped from."""

    def __init__(self, source: Source, cleanup: ExitStack) -> None:
        self._source, self._cleanup = source, cleanup
        self._opened: dict[Path, Any] = {}
        self._waiting: list[tuple[Any, Source]] = []
        self._tickets: list[tuple[Source, str, str]] = []
        """Who named what, and why that is left out if a prim is composed from it."""
        self._packages: dict[Path, Source] = {}
        self.has_clips = False

    def stage(self) -> Any:
        root = self._open(self._source)
        for layer, source in self._waiting:
            self._confine(layer, source)
        stage = Usd.Stage.Open(root)
        for error in map(str, stage.GetCompositionErrors()):
            ticket = _TICKET.search(error)
            self._source.warn(self._tickets[int(ticket[1])][2] if ticket else re.sub(r"@anon:[^@]*@", "", error)[:200])
        return stage

    def asset(self, path: str) -> tuple[Source, str] | None:
        """For the value of an asset attribute: the layer that holds it, and the name as written."""
        ticket = _TICKET.fullmatch(path)
        return self._tickets[int(ticket[1])][:2] if ticket else None

    def beside(self, source: Source) -> Path | None:
        """What a layer's paths are relative to, for `locate`."""
        return None if source is self._source else source.path.parent

    def _confine(self, layer: Any, source: Source) -> None:
        answers: dict[str, str] = {}

        def replaced(name: str) -> str:
            if name not in answers:
                answers[name] = self._replacement(source, name)
            return answers[name]

        self.has_clips |= spell_out_templates(layer, partial(self._exists, source), source.budget)
        UsdUtils.ModifyAssetPaths(layer, replaced)
        # It passes over an expression that it cannot evaluate, which another layer's variables might complete.
        for name in set(layer.GetCompositionAssetDependencies()) - {"", *answers.values()}:
            ticket = self._ticket(source, name, f"{quoted(name)} is left out: it depends on another layer's variables")
            layer.UpdateCompositionAssetDependency(name, ticket)

    def _exists(self, source: Source, name: str) -> bool:
        try:
            return bool(locate(source, name, self.beside(source)))
        except SideFileError:
            return False

    def _replacement(self, source: Source, name: str) -> str:
        if not _LAYER.fullmatch(name):
            mention(source, name, self.beside(source))
            return self._ticket(source, name, f"{quoted(name)} is left out: it is not a USD file")
        try:
            holder, path = self.find(source, name)
            if path not in self._opened:
                self._opened[path] = self._open(_side_source(holder, path))
            return str(self._opened[path].identifier)
        except SideFileError as error:
            return self._ticket(source, name, f"the layer {error}")

    def _ticket(self, source: Source, name: str, warning: str) -> str:
        self._tickets.append((source, name, warning))
        return f"anon:ticket:{len(self._tickets) - 1}"

    def find(self, source: Source, name: str) -> tuple[Source, Path]:
        """A file that a layer names, perhaps as package.usdz[member], and the source on whose shelf it is."""
        if not (member := _MEMBER.fullmatch(name)):
            return source, locate(source, name, self.beside(source))
        if (path := locate(source, member[1], self.beside(source))) not in self._packages:
            self._packages[path] = _first_member(_side_source(source, path))
        return self.find(self._packages[path], member[2])

    def _open(self, source: Source) -> Any:
        """By its contents, whatever its suffix. The layer is confined later."""
        if source.head(4) == b"PK\x03\x04":
            source = _first_member(source)
        try:
            if source.head(8) == b"PXR-USDC":
                is_named_right = source.path.suffix in (".usd", ".usdc")
                crate = source if is_named_right else Source("layer.usdc", data=source.data)
                layer = Sdf.Layer.OpenAsAnonymous(str(self._cleanup.enter_context(crate.as_file()).absolute()))
            else:
                layer = _parsed(source)
        except Tf.ErrorException as error:
            raise explained(error, source) from None
        if not layer:
            raise source.error("the file is damaged or cut short")
        self._waiting.append((layer, source))
        return layer


def _side_source(source: Source, path: Path) -> Source:
    allow(len(data := read_side_file(source, path)))
    return source.holding(path, data, source.shelf, str(path))


def _first_member(package: Source) -> Source:
    """A .usdz file's layer, whose side files come from the package alone."""
    try:
        archive = Archive(package)
        with package.open() as stream:
            names = [name for name in zipfile.ZipFile(stream).namelist() if _LAYER.fullmatch(name)]
        if (path := next(filter(None, (archive.member(package.path / name) for name in names)), None)) is None:
            raise OSError("the package holds no USD layer")
        return package.holding(path, archive.read(path), archive, package.label)
    except OSError as error:
        raise package.error(str(error)) from None


def _parsed(source: Source) -> Any:
    # OpenUSD reads a sound file sooner than it can be decoded here and handed over. It ends no line at a lone CR.
    is_plain = source.path.suffix in (".usd", ".usda") and source.is_on_disk and source.head(6) == b"#usda "
    if is_plain and not (b"\r" in source.data and re.search(rb"\r(?!\n)", source.data)):
        with suppress(Tf.ErrorException):
            if layer := Sdf.Layer.OpenAsAnonymous(str(source.path.absolute())):
                return layer
    text = source.text.encode(errors="replace").decode()
    if not (start := re.search(r"(?m)^\s*?(#usda )", text[:_LONGEST_TITLE])):
        raise source.error("this is not a USD file: it starts with neither #usda nor PXR-USDC")
    layer = Sdf.Layer.CreateAnonymous(".usda")
    # What is above the header is blanked, so that lines keep their numbers.
    header, _, rest = text[start.start(1) :].partition("\n")
    layer.ImportFromString(header + "\n" * (1 + text.count("\n", 0, start.start(1))) + rest)
    return layer


def explained(error: Any, source: Source) -> FormatError:
    """Without the library's own files and lines."""
    cause = str(error.args[0].commentary if error.args else error).strip()
    if found := re.match(r"(?s)[^:]*:(\d+):\d+: (.*)", cause):
        return source.error(found[2][:200], int(found[1]))
    return source.error(f"the file is damaged or cut short: {cause[:200]}")
