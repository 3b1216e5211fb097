"""What the command line can do, a module for each job."""

COMMANDS = ("gz", "diff", "compile")
"""Modules of this package, each with `main(argv) -> int`. Any other first word is a file."""
