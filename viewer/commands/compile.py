"""zoetrope compile: fills the kernel cache, so that no later run waits."""

from viewer.commands.arguments import Parser
from viewer.commands.console import announce_compiling


def main(argv: list[str]) -> int:
    parser = Parser(prog="zoetrope compile", description="Compile every kernel now, so that no later run waits.")
    parser.add_argument(
        "--beside-install",
        action="store_true",
        help="keep them with the package, where every user finds them, as a Docker image needs",
    )
    arguments = parser.parse_args(argv)
    from raster.jit.kernel import compile_all

    announce_compiling()
    compile_all(beside_install=arguments.beside_install)
    return 0
