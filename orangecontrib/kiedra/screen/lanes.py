"""Sixteen numbers that a kernel handles as one value.

The compiler vectorises long loops by itself, but keeps no sums in registers across short ones.
LLVM lowers these vectors to whatever the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16


class _Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        vector = ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), WIDTH)
        super().__init__(manager, lanes, vector)


_WORDS, _FLOATS = _Lanes(types.uint32), _Lanes(types.float32)


def _as(lanes: _Lanes, context: Any, builder: Any, value: Any, kind: Any) -> Any:
    """`value` if it is `lanes` already, or else that number in every lane."""
    if kind == lanes:
        return value
    empty = ir.Constant(context.get_value_type(lanes), None)
    number = context.cast(builder, value, kind, lanes.dtype)
    first = builder.insert_element(empty, number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.Constant(context.get_value_type(_WORDS), None))


def _define(symbol: Callable[..., Any], on_words: str, on_floats: str = "") -> None:
    """An operator between lanes, and with a number on its right."""

    @type_callable(symbol)
    def result(_: Any) -> Any:
        def typer(left: Any, right: Any) -> Any:
            fits = isinstance(left, _Lanes) and (right == left or isinstance(right, types.Number))
            return left if fits else None

        return typer

    @lower_builtin(symbol, _Lanes, types.Any)
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes, kind = signature.args
        right = _as(lanes, context, builder, values[1], kind)
        if lanes == _WORDS:
            return getattr(builder, on_words)(values[0], right)
        return getattr(builder, on_floats)(values[0], right, flags=("contract",))


_define(operator.add, "add", "fadd")
_define(operator.sub, "sub", "fsub")
_define(operator.mul, "mul", "fmul")
_define(operator.and_, "and_")
_define(operator.rshift, "lshr")


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = signature.args[0]
    start = builder.gep(context.make_array(array)(context, builder, values[0]).data, [values[1]])
    return builder.bitcast(start, context.get_value_type(_Lanes(array.dtype)).as_pointer())


def _load(_: Any, array: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4)

    return _Lanes(array.dtype)(array, types.intp), generate


def _store(_: Any, array: Any, at: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        lanes = _as(_Lanes(array.dtype), context, builder, values[2], signature.args[2])
        builder.store(lanes, _address(context, builder, signature, values), align=4)

    return types.void(array, types.intp, value), generate


def _floats(_: Any, words: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.sitofp(values[0], context.get_value_type(_FLOATS))

    return _FLOATS(_WORDS), generate


def _root(_: Any, floats: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(values[0].type, [values[0].type])
        name = f"llvm.sqrt.v{WIDTH}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)

    return _FLOATS(_FLOATS), generate


def _larger(_: Any, first: Any, second: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *values), *values)

    return _FLOATS(_FLOATS, _FLOATS), generate


def _exceeds(_: Any, floats: Any, limit: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        limits = _as(_FLOATS, context, builder, values[1], signature.args[1])
        above = builder.bitcast(builder.fcmp_ordered(">", values[0], limits), ir.IntType(WIDTH))
        return builder.icmp_unsigned("!=", above, above.type(0))

    return types.boolean(_FLOATS, limit), generate


# `at` counts the elements of a contiguous array, and is not checked.
load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
floats: Any = intrinsic(_floats)
root: Any = intrinsic(_root)
larger: Any = intrinsic(_larger)
exceeds: Any = intrinsic(_exceeds)
