"""The layers of glTF's material model, a module each.

A module here is used, and compiled, only for a material that sets one of the fields that its `FIELDS` names. Its
`extend(recipe)` then adds its stages.
"""

import functools
import pkgutil
from importlib import import_module
from types import ModuleType


@functools.cache
def all_layers() -> list[ModuleType]:
    return [import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
