"""What kernels need and Numba lacks: a call by address, and bytes moved in bulk."""

import functools
from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic

_WORD = ir.IntType(64)


@intrinsic
def call_address(typing: Any, address: Any, arguments: Any) -> Any:
    """Call a C function that returns a word, with a tuple of records and words."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        given = cgutils.unpack_tuple(builder, values[1])
        function = ir.FunctionType(_WORD, [value.type for value in given])
        return builder.call(builder.inttoptr(values[0], function.as_pointer()), given)

    return types.int64(types.uint64, arguments), emit


def pointer_into(
    context: Any, builder: ir.IRBuilder, kind: Any, array: Any, offsets: Sequence[Any], to: Any
) -> Any:
    """A pointer of type `to` into a contiguous array, at the sum of some flat offsets.

    As with Numba's own indexing, only `NUMBA_BOUNDSCHECK=1` checks the bounds.
    """
    fields = context.make_array(kind)(context, builder, array)
    if config.BOUNDSCHECK:
        first = functools.reduce(builder.add, offsets)
        count, each = (to.count, to.element) if isinstance(to, ir.VectorType) else (1, to)
        more = count * context.get_abi_sizeof(each) * 8 // kind.dtype.bitwidth
        for index in (first, builder.add(first, _WORD(more - 1))):
            cgutils.do_boundscheck(context, builder, index, fields.nitems)
    pointer = fields.data
    for offset in offsets:  # one by one, so that those which a loop does not change can leave it
        pointer = builder.gep(pointer, [offset])
    return builder.bitcast(pointer, to.as_pointer())


@intrinsic
def load_word(typing: Any, array: Any, at: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        pointer = pointer_into(context, builder, array, values[0], [values[1]], _WORD)
        return builder.load(pointer, align=1)

    return types.uint64(array, types.intp), emit


@intrinsic
def store_word(typing: Any, array: Any, at: Any, word: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        pointer = pointer_into(context, builder, array, values[0], [values[1]], _WORD)
        builder.store(values[2], pointer, align=1)

    return types.void(array, types.intp, types.uint64), emit


@intrinsic
def copy_bytes(typing: Any, source: Any, target: Any) -> Any:
    """Fill the contiguous `target` from the start of `source`, which must be no shorter."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        origin = context.make_array(source)(context, builder, values[0])
        goal = context.make_array(target)(context, builder, values[1])
        if config.BOUNDSCHECK:
            cgutils.do_boundscheck(
                context, builder, goal.nitems, builder.add(origin.nitems, _WORD(1))
            )
        cgutils.raw_memcpy(builder, goal.data, origin.data, goal.nitems, 1)

    return types.void(source, target), emit


@intrinsic
def reverse_bytes(typing: Any, word: Any) -> Any:
    return types.uint64(types.uint64), lambda context, builder, _, values: builder.bswap(values[0])
