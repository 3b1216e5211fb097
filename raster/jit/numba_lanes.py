"""Teaches numba the types of `lanes.py`: an operation on them is typed and lowered by running its Python."""

import functools
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr, infer_global, signature
from numba.extending import lower_builtin, lower_getattr, models, register_model

from raster.jit.lanes import BIT, DOUBLE, FLOAT, HALF, INT, LONG, SHORT, Emitter, Lanes, Triple
from raster.jit.machine import BOUNDS_CHECKED
from raster.jit.memory import Memory
from raster.jit.records import Record
from raster.jit.struct import Struct
from raster.jit.types import LANES

_SCALARS = {BIT: types.boolean, SHORT: types.int16, INT: types.int32, LONG: types.int64}
_SCALARS |= {HALF: types.float16, FLOAT: types.float32, DOUBLE: types.float64}


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, name: str, held_as: Any) -> None:
        super().__init__(name)
        self.held_as = held_as


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: VectorType) -> None:
        super().__init__(manager, kind, kind.held_as)


class StructType(types.Type):  # type: ignore[misc]
    def __init__(self, struct: type[Struct]) -> None:
        super().__init__(f"{struct.__module__}.{struct.__name__}")
        self.struct = struct


register_model(StructType)(models.OpaqueModel)
VECTORS = {
    element: VectorType(f"{scalar}x{LANES}", ir.VectorType(element, LANES)) for element, scalar in _SCALARS.items()
}
TRIPLES = {each: VectorType(f"{each} triple", ir.ArrayType(ir.VectorType(each, LANES), 3)) for each in (HALF, FLOAT)}


def wrapped(context: Any, kind: Any, value: Any) -> Any:
    """A numba value as inline functions see it."""
    builder = Emitter.builder
    if kind == types.none:
        return None
    if kind in TRIPLES.values():
        return Triple(*(Lanes(builder.extract_value(value, part)) for part in range(3)))
    if isinstance(kind, StructType):
        return Record(kind.struct, value)
    if isinstance(kind, types.Array):
        array = context.make_array(kind)(context, builder, value)
        return Memory(array.data, Lanes(array.nitems), context.get_data_type(kind.dtype))
    if isinstance(kind, types.BaseTuple):
        return tuple(wrapped(context, part, builder.extract_value(value, index)) for index, part in enumerate(kind))
    return Lanes(context.cast(builder, value, kind, types.int64) if isinstance(kind, types.Integer) else value)


def _type_of(result: Any) -> Any:
    if result is None:
        return types.none
    if isinstance(result, tuple):
        return types.BaseTuple.from_types([_type_of(part) for part in result])
    if isinstance(result, Record):
        return StructType(result.struct)
    if isinstance(result, Triple):
        return TRIPLES[result.x.element]
    return (VECTORS if result.is_vector else _SCALARS)[result.element]


def unwrapped(context: Any, result: Any) -> Any:
    if result is None:
        return context.get_dummy_value()
    if isinstance(result, tuple):
        return context.make_tuple(Emitter.builder, _type_of(result), [unwrapped(context, part) for part in result])
    if isinstance(result, Triple):
        return cgutils.pack_array(Emitter.builder, [part.value for part in result.parts])
    return result.pointer if isinstance(result, Record) else result.value


@functools.cache
def _result_type(function: Callable[..., Any], kinds: tuple[Any, ...]) -> Any:
    """Found by a dry run into a function that is thrown away."""
    context = cpu_target.target_context
    scratch = ir.Function(ir.Module(), ir.FunctionType(ir.VoidType(), map(context.get_value_type, kinds)), "dry_run")
    Emitter.builder, Emitter.fail_if = ir.IRBuilder(scratch.append_basic_block()), None
    return _type_of(function(*(wrapped(context, *pair) for pair in zip(kinds, scratch.args, strict=True))))


def fail_if(context: Any, builder: Any, condition: Any) -> None:
    with cgutils.if_unlikely(builder, condition):
        context.call_conv.return_user_exc(builder, IndexError)


def emit_into(context: Any, builder: Any) -> None:
    Emitter.builder = builder
    Emitter.fail_if = functools.partial(fail_if, context, builder) if BOUNDS_CHECKED else None


def register_inline(function: Callable[..., Any], patterns: list[tuple[Any, ...]] | None = None) -> None:
    """Lets kernels call `function`. With `patterns`, only for those argument types: numba keeps the rest."""

    class Template(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, kinds: tuple[Any, ...], keywords: Any) -> Any:
            if keywords or (patterns and not any(isinstance(kind, VectorType) for kind in kinds)):
                return None
            kinds = tuple(map(types.unliteral, kinds))
            return signature(_result_type(function, kinds), *kinds)

    def lower(context: Any, builder: Any, called: Any, values: Any) -> Any:
        emit_into(context, builder)
        return unwrapped(
            context, function(*(wrapped(context, *pair) for pair in zip(called.args, values, strict=True)))
        )

    infer_global(function, types.Function(Template))
    for pattern in patterns or [(types.VarArg(types.Any),)]:
        lower_builtin(function, *pattern)(lower)


_NUMBERS = (types.Number, types.Boolean)
_PAIRS = [(VectorType, VectorType), *((VectorType, n) for n in _NUMBERS), *((n, VectorType) for n in _NUMBERS)]
for _name in ("add", "sub", "mul", "truediv", "and_", "or_", "xor", "lshift", "rshift"):
    register_inline(getattr(operator, _name), _PAIRS)
    register_inline(getattr(operator, f"i{_name.rstrip('_')}"), _PAIRS)
for _name in ("lt", "le", "gt", "ge", "eq", "ne", "getitem"):
    register_inline(getattr(operator, _name), _PAIRS)
for _unary in (operator.neg, operator.invert, abs):
    register_inline(_unary, [(VectorType,)])


@infer_getattr
class _TripleParts(AttributeTemplate):  # type: ignore[misc]
    key = VectorType

    def generic_resolve(self, kind: Any, name: str) -> Any:
        return VECTORS[kind.held_as.element.element] if kind in TRIPLES.values() and name in ("x", "y", "z") else None


for _index, _name in enumerate("xyz"):
    lower_getattr(VectorType, _name)(
        lambda context, builder, kind, value, index=_index: builder.extract_value(value, index)
    )
