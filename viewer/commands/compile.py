"""zoetrope compile: fills the kernel cache, so that no later run waits."""

import os

from viewer.commands.console import announce_compiling, say
from viewer.commands.parsing import Parser

_ABOUT = """Compile every kernel now, so that no later run waits. They are kept in ZOETROPE_CACHE if that is set.
Otherwise they are kept with the package, where every user of a Docker image finds them, or if that is read-only in
your own cache."""


def main(argv: list[str]) -> int:
    Parser(prog="zoetrope compile", description=_ABOUT).read(argv)
    from raster.jit.kernel import compile_all

    announce_compiling()
    if folder := os.environ.get("ZOETROPE_CACHE"):
        compile_all()
        say(f"the kernels are ready in {folder}")
        return 0
    try:
        compile_all(beside_install=True)
        say("the kernels are ready, for every user of this installation")
    except OSError:
        try:
            compile_all()
        except OSError as error:
            raise OSError(f"the kernels cannot be kept ({error.strerror}); name a folder in ZOETROPE_CACHE") from None
        say("the kernels are ready, for this user")
    return 0
