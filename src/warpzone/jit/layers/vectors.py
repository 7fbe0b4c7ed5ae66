"""Writing vector code by hand, for the loops that LLVM would not keep in registers."""

from collections.abc import Iterable
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from warpzone.jit.intrinsics import pointer_into

LANES = 16
"""Columns are worked on in groups of this many."""
FLOAT, INDEX = ir.FloatType(), ir.IntType(64)
VECTOR = ir.VectorType(FLOAT, LANES)


class Emitter:
    """Loads and stores on an intrinsic's arguments, which are flat arrays known by position."""

    def __init__(self, context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        self._context, self._builder = context, builder
        self._arguments = list(zip(signature.args, values, strict=True))

    def load(self, array: int, *offsets: ir.Value | int, kind: ir.Type = VECTOR) -> ir.Value:
        return self._builder.load(self._pointer(array, offsets, kind), align=4)

    def store(self, value: ir.Value, array: int, *offsets: ir.Value | int) -> None:
        self._builder.store(value, self._pointer(array, offsets, value.type), align=4)

    def _pointer(self, array: int, offsets: Iterable[ir.Value | int], kind: ir.Type) -> ir.Value:
        words = [INDEX(offset) if isinstance(offset, int) else offset for offset in offsets]
        return pointer_into(self._context, self._builder, *self._arguments[array], words, kind)

    def total(self) -> ir.Value:
        return cgutils.alloca_once_value(self._builder, VECTOR(None))

    def add_product(self, total: ir.Value, number: ir.Value, vector: ir.Value) -> None:
        builder = self._builder
        one = builder.insert_element(VECTOR(None), number, INDEX(0))
        product = builder.fmul(self.pick(one, one, [0] * LANES), vector, flags=["contract"])
        builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)

    def pick(self, first: ir.Value, second: ir.Value, lanes: Any) -> ir.Value:
        chosen = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), list(lanes))
        return self._builder.shuffle_vector(first, second, chosen)
