"""Imports run one way. Those inside functions count too."""

import ast
import graphlib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BASICS = {"arrays", "caching", "child", "errors", "extras", "limits", "options", "srgb"}
MAY_IMPORT = {
    **dict.fromkeys(BASICS, frozenset()),
    "jit": set(),
    "camera": set(),
    "scene": {"camera", "jit"},
    "output": {"jit"},
    "formats": {"marks", "scene", "camera", "jit"},
    "marks": {"scene", "camera"},
    "measuring": {"jit", "marks", "scene", "camera"},
    "pipeline": {"measuring", "marks", "formats", "scene", "camera", "output", "jit"},
    "still": {"pipeline", "formats", "scene", "camera"},
    "recording": {"still", "marks", "jit", "pipeline", "formats", "output", "scene", "camera"},
    "course": {"still", "pipeline", "formats", "output", "scene", "camera"},
}
"""Each part of the library, and the others that it may import beside the basics."""

MODULES = {
    ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(file.read_bytes())
    for package in ("raster", "viewer")
    for file in sorted((ROOT / package).rglob("*.py"))
}


def imported_by(statements):
    for statement in statements:
        if isinstance(statement, ast.Import):
            yield from (alias.name for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom):
            for whole in (f"{statement.module}.{alias.name}" for alias in statement.names):
                yield whole if whole in MODULES else statement.module


@pytest.fixture(scope="module")
def imports():
    return {module: set(imported_by(ast.walk(tree))) for module, tree in MODULES.items()}


def offences(imports, within, is_wrong):
    modules = [module for module in imports if f"{module}.".startswith(f"{within}.")]
    assert modules
    return [f"{module} imports {other}" for module in modules for other in sorted(imports[module]) if is_wrong(other)]


def test_every_part_of_the_library_has_its_place():
    assert {module.split(".")[1] for module in MODULES if module.startswith("raster.")} == set(MAY_IMPORT)


@pytest.mark.parametrize("part", MAY_IMPORT)
def test_a_part_imports_only_those_below_it(imports, part):
    allowed = {part, *BASICS, *MAY_IMPORT[part]}

    def is_wrong(other):
        package, inner, *_ = *other.split("."), "the whole package"
        return package == "raster" and inner not in allowed

    assert offences(imports, f"raster.{part}", is_wrong) == []


def test_the_library_knows_nothing_of_the_viewer(imports):
    assert offences(imports, "raster", lambda other: other.split(".")[0] in ("viewer", "pygame")) == []


def test_only_the_window_imports_pygame(imports):
    users = offences(imports, "viewer", lambda other: other.split(".")[0] == "pygame")
    assert [line for line in users if not line.startswith("viewer.window")] == []


def test_no_modules_import_each_other_as_they_load():
    graphlib.TopologicalSorter({module: set(imported_by(tree.body)) for module, tree in MODULES.items()}).prepare()
