"""How every kernel is compiled, and the bit operations that numba lacks."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import intrinsic

from depthwatch.pipeline.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])
Number = Any  # in a kernel: a scalar of whichever width the caller has, for which numba compiles a version
_FAST_MATH = {"contract", "arcp", "nsz", "reassoc"}


def kernel(function: Function) -> Function:
    """Compile and cache. Division does not raise, so that loops vectorise."""
    try:
        return cast(Function, numba.njit(cache=True, fastmath=_FAST_MATH, error_model="numpy")(function))
    except RuntimeError as error:
        raise InputError("no folder for the compiled kernels is writable; name one in NUMBA_CACHE_DIR") from error


def inlined(function: Function) -> Function:
    """For helpers of hot loops, where a call would count references to each array that it is passed."""
    return cast(Function, numba.njit(inline="always", fastmath=_FAST_MATH, error_model="numpy")(function))


@intrinsic
def count_bits(_context: Any, word: Any) -> Any:
    return word(word), lambda _c, builder, _s, args: builder.ctpop(args[0])


@intrinsic
def _leading_zeros(_context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, _s, args: builder.ctlz(
        args[0], context.get_constant(numba.boolean, False)
    )


@inlined
def highest_bit(word: int) -> int:
    """-1 if no bit is set."""
    return 63 - _leading_zeros(word)


@inlined
def lowest_bit(word: int) -> int:
    return highest_bit(word & -word)


@inlined
def bit_range(first: int, last: int) -> int:
    """A word with the bits from `first` to `last`, both included."""
    return (2 << min(last, 61)) - (1 << max(first, 0))
