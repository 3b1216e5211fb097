"""Teaches numba the types of `struct.py`, and to call one kernel from another by its address."""

import math
import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import (
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
)
from numba.np.arrayobj import populate_array

from raster.jit.lanes import FLOAT, HALF, INT, LONG, Floats, Halves, Ints, Lanes, Triple
from raster.jit.machine import BOUNDS_CHECKED
from raster.jit.numba_lanes import TRIPLES, VECTORS, StructType, emit_into, fail_if, unwrapped, wrapped
from raster.jit.records import POINTER, Record, Rows
from raster.jit.struct import CALLS_OTHERS, Field, Struct, call_kernel
from raster.jit.types import Layout

_PLAIN = {int: types.int64, float: types.float32, Floats: VECTORS[FLOAT], Ints: VECTORS[INT], Triple: TRIPLES[FLOAT]}
_PLAIN |= {Halves: VECTORS[HALF]}


class TableType(types.Type):  # type: ignore[misc]
    def __init__(self, struct: type[Struct]) -> None:
        super().__init__(f"Table[{struct.__module__}.{struct.__name__}]")
        self.struct = struct


class FieldArray(types.Array):  # type: ignore[misc]
    """A struct's 1-D array. A negative index does not count from its end, which saves a test on every access."""

    def __init__(self, dtype: Any) -> None:
        super().__init__(dtype, 1, "C", name=f"field({dtype})")


register_model(FieldArray)(models.ArrayModel)


@register_model(TableType)
class _TableModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: TableType) -> None:
        super().__init__(manager, kind, ir.LiteralStructType([POINTER, LONG]))


def array_type(layout: Layout, ndim: int = 0) -> Any:
    return types.Array(getattr(types, layout.dtype), ndim or layout.ndim, "C")


def _field_type(field: Field) -> Any:
    if isinstance(field.kind, Layout):
        kind = array_type(field.kind, len(field.shape or ()))
        return FieldArray(kind.dtype) if kind.ndim == 1 else kind
    return TableType(field.kind) if field.is_table else _PLAIN.get(field.kind) or StructType(field.kind)


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = StructType

    def generic_resolve(self, kind: StructType, name: str) -> Any:
        return _field_type(kind.struct.fields[name]) if name in kind.struct.fields else None


@lower_getattr_generic(StructType)  # type: ignore[untyped-decorator]
def _read_field(context: Any, builder: Any, owner: StructType, base: Any, name: str) -> Any:
    emit_into(context, builder)
    field, record = owner.struct.fields[name], Record(owner.struct, base)
    kind = _field_type(field)
    if not isinstance(kind, types.Array | TableType):
        return unwrapped(context, getattr(record, name))
    data, sides = record.extent(name)
    shape = [side.value for side in sides]
    if isinstance(kind, TableType):
        return cgutils.make_anonymous_struct(builder, [data, shape[0]])
    array, item_size = context.make_array(kind)(context, builder), kind.dtype.bitwidth // 8
    strides = [math.prod(sides[axis + 1 : kind.ndim], start=Lanes(LONG(item_size))).value for axis in range(kind.ndim)]
    populate_array(array, builder.bitcast(data, array.data.type), shape[: kind.ndim], strides, item_size, None)
    return array._getvalue()


@lower_setattr_generic(StructType)  # type: ignore[untyped-decorator]
def _write_field(context: Any, builder: Any, called: Any, values: Any, name: str) -> None:
    emit_into(context, builder)
    setattr(Record(called.args[0].struct, values[0]), name, wrapped(context, called.args[1], values[1]))


def _element(context: Any, builder: Any, called: Any, values: Any) -> Any:
    array = context.make_array(called.args[0])(context, builder, values[0])
    index = context.cast(builder, values[1], called.args[1], types.int64)
    if BOUNDS_CHECKED:
        fail_if(context, builder, builder.icmp_unsigned(">=", index, array.nitems))
    return builder.gep(array.data, [index], inbounds=True)


@lower_builtin(operator.getitem, FieldArray, types.Integer)  # type: ignore[untyped-decorator]
def _read_element(context: Any, builder: Any, called: Any, values: Any) -> Any:
    return builder.load(_element(context, builder, called, values))


@lower_builtin(operator.setitem, FieldArray, types.Integer, types.Any)  # type: ignore[untyped-decorator]
def _write_element(context: Any, builder: Any, called: Any, values: Any) -> Any:
    value = context.cast(builder, values[2], called.args[2], called.args[0].dtype)
    builder.store(value, _element(context, builder, called, values))
    return context.get_dummy_value()


@type_callable(operator.getitem)  # type: ignore[untyped-decorator]
def _type_row(context: Any) -> Any:
    return lambda table, index: StructType(table.struct) if isinstance(table, TableType) else None


@lower_builtin(operator.getitem, TableType, types.Integer)  # type: ignore[untyped-decorator]
def _row(context: Any, builder: Any, called: Any, values: Any) -> Any:
    emit_into(context, builder)
    rows = Rows(called.args[0].struct, builder.extract_value(values[0], 0), Lanes(builder.extract_value(values[0], 1)))
    return rows[wrapped(context, called.args[1], values[1])].pointer


@type_callable(len)  # type: ignore[untyped-decorator]
def _type_length(context: Any) -> Any:
    return lambda table: types.int64 if isinstance(table, TableType) else None


@lower_builtin(len, TableType)  # type: ignore[untyped-decorator]
def _length(context: Any, builder: Any, called: Any, values: Any) -> Any:
    return builder.extract_value(values[0], 1)


@type_callable(call_kernel)  # type: ignore[untyped-decorator]
def _type_call(context: Any) -> Any:
    return lambda address, first, second, third=None: types.none


@lower_builtin(call_kernel, types.int64, types.VarArg(types.Any))  # type: ignore[untyped-decorator]
def _call(context: Any, builder: Any, called: Any, values: Any) -> Any:
    kinds = called.args[1:]
    if CALLS_OTHERS not in builder.module.globals:
        mark = ir.GlobalVariable(builder.module, INT, CALLS_OTHERS)
        mark.linkage, mark.initializer = "weak_odr", INT(1)
    entry = context.call_conv.get_function_type(types.none, kinds).as_pointer()
    callee = builder.load(builder.inttoptr(values[0], entry.as_pointer()))
    status, _ = context.call_conv.call_function(builder, callee, types.none, kinds, values[1:])
    if BOUNDS_CHECKED:
        fail_if(context, builder, status.is_error)
    return context.get_dummy_value()
