"""Integer dot products on lanes of 32-bit words: the only code that names a CPU's instructions."""

from typing import Any

from llvmlite import ir

from nearkin.kernels.cpu import BYTE_DOT_BITS
from nearkin.kernels.vectors import I32, call, lanewise, operation, shuffle


@operation
def add_pair_products(sums: Any, x: Any, y: Any) -> Any:
    """Add the two int16 products of each word. LLVM makes this pmaddwd on x86, smull on Arm."""

    def emit(b: Any, sums: Any, x: Any, y: Any) -> Any:
        halves = 2 * sums.type.count
        narrow, wide = ir.VectorType(ir.IntType(16), halves), ir.VectorType(I32, halves)
        products = b.mul(*(b.sext(b.bitcast(words, narrow), wide) for words in (x, y)))
        even, odd = (shuffle(b, products, products, range(first, halves, 2)) for first in (0, 1))
        return b.add(b.add(even, odd), sums)

    return lanewise((sums, x, y), emit)


@operation
def add_byte_products(sums: Any, unsigned: Any, signed: Any) -> Any:
    """Add the four byte products of each word. Needs VNNI; a vector is two registers."""
    words, name = BYTE_DOT_BITS // 32, f"llvm.x86.avx512.vpdpbusd.{BYTE_DOT_BITS}"

    def emit_register(b: Any, first: int, *vectors: Any) -> Any:
        sums, *factors = (shuffle(b, v, v, range(first, first + words)) for v in vectors)
        as_bytes = (b.bitcast(v, ir.VectorType(ir.IntType(8), 4 * words)) for v in factors)
        return call(b, name, sums.type, sums, *as_bytes)

    def emit(b: Any, *vectors: Any) -> Any:
        low, high = (emit_register(b, first, *vectors) for first in (0, words))
        return shuffle(b, low, high, range(2 * words))

    return lanewise((sums, unsigned, signed), emit)
