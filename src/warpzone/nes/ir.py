"""LLVM values with Python's operators, so that emitted code reads like the sum it performs."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir

WORD = ir.IntType(64)
POINTER = ir.PointerType()


def _operator(name: str) -> Callable[["Value", "Value | int"], "Value"]:
    def apply(left: "Value", right: "Value | int") -> "Value":
        return Value(left.builder, getattr(left.builder, name)(left.raw, raw(right)))

    return apply


class Value:
    """A 64-bit integer known only when the code runs. Comparisons give 0 or 1."""

    def __init__(self, builder: ir.IRBuilder, value: ir.Value) -> None:
        self.builder = builder
        self.raw = value

    __add__ = __radd__ = _operator("add")
    __mul__ = __rmul__ = _operator("mul")
    __and__ = __rand__ = _operator("and_")
    __or__ = __ror__ = _operator("or_")
    __xor__ = __rxor__ = _operator("xor")
    __sub__ = _operator("sub")
    __mod__ = _operator("srem")
    __lshift__ = _operator("shl")
    __rshift__ = _operator("lshr")

    def compare(self, relation: str, other: "Value | int") -> "Value":
        holds = self.builder.icmp_signed(relation, self.raw, raw(other))
        return Value(self.builder, self.builder.zext(holds, WORD))

    @property
    def is_true(self) -> ir.Value:
        return self.builder.icmp_signed("!=", self.raw, WORD(0))


def raw(value: Value | int) -> ir.Value:
    return value.raw if isinstance(value, Value) else WORD(value)


class Fields:
    """Loads and stores on a NumPy record, by field name."""

    def __init__(self, builder: ir.IRBuilder, pointer: ir.Value, dtype: np.dtype) -> None:
        self._builder = builder
        self.pointer = pointer
        self._fields: Any = dtype.fields

    def load(self, name: str, index: Value | int = 0) -> Value:
        address, element = self._locate(name, index)
        return Value(
            self._builder, self._builder.zext(self._builder.load(address, typ=element), WORD)
        )

    def store(self, name: str, value: Value | int, index: Value | int = 0) -> None:
        address, element = self._locate(name, index)
        self._builder.store(self._builder.trunc(raw(value), element), address)

    def function(self, name: str, signature: ir.FunctionType, index: Value | int = 0) -> ir.Value:
        """The function whose address a field holds."""
        return self._builder.inttoptr(self.load(name, index).raw, signature.as_pointer())

    def _locate(self, name: str, index: Value | int) -> tuple[ir.Value, ir.Type]:
        dtype, offset = self._fields[name]
        size = dtype.base.itemsize
        address = self._builder.gep(
            self.pointer, [raw(index * size + offset)], source_etype=ir.IntType(8)
        )
        return address, ir.IntType(8 * size)
