"""The processor's prefetch instruction, which Numba lacks."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


@intrinsic
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """In compiled code, `prefetch(array, i)` starts to bring `array[i]` into the cache, and does not wait for it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        held = context.make_array(array)(context, builder, arguments[0])
        row_bytes = builder.extract_value(held.strides, 0)
        offset = builder.mul(context.cast(builder, arguments[1], index, types.intp), row_bytes)
        address = cgutils.pointer_add(builder, held.data, offset, cgutils.voidptr_t)
        for_reading, in_every_cache, as_data = (cgutils.int32_t(flag) for flag in (0, 3, 1))
        kind = cgutils.ir.FunctionType(cgutils.ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        instruction = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        builder.call(instruction, [address, for_reading, in_every_cache, as_data])

    return types.void(array, index), generate
