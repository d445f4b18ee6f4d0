"""The CPU that Numba compiles for, and the register tile that suits it."""

from numba import config
from numba.core.codegen import get_host_cpu_features

_listed = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
FEATURES = frozenset(name[1:] for name in _listed.split(",") if name.startswith("+"))

_AVX512 = "avx512bw" in FEATURES

# A tile is TILE_QUERIES x TILE_ROWS 32-bit sums. It fills half of the vector registers: 16 of 32
# with AVX-512 or NEON, 8 of 16 with AVX2. The operands take the rest.
TILE_QUERIES = 8 if _AVX512 else 4
TILE_ROWS = 32 if _AVX512 else 16

# Bits in the register of the instruction that sums four byte products, or 0 without one.
BYTE_DOT_BITS = 512 if "avx512vnni" in FEATURES else 256 if "avxvnni" in FEATURES else 0
