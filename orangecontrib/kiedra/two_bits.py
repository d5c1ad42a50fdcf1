"""Kernels over genotypes as a .bed file packs them: four to a byte, from the low bits up.

A genotype's two bits are 0 for two copies of the allele, 1 for missing, 2 for one copy, and 3 for
none. `packed` has a line of bytes for each SNP, of which those at `snps` are read.
"""

import numpy as np
from numpy import float32, uint8, uint32
from numpy.typing import NDArray

from orangecontrib.kiedra.compiling import compiled, inner
from orangecontrib.kiedra.ranks import Codes, Floats, Indices


@compiled
def decoded(packed: NDArray[uint8], snps: Indices, tables: Codes) -> Codes:
    """A byte for each genotype, from each SNP's table for no copy, one, two and missing."""
    words = np.empty((len(snps), packed.shape[1]), uint32)
    codes = words.view(uint8)
    for at, snp in enumerate(snps):
        line, spread, out = packed[snp], words[at], codes[at]
        for k in range(line.size):
            byte = uint32(line[k])
            spread[k] = (byte | byte << 6 | byte << 12 | byte << 18) & 0x03030303
        none, one, two, missing = tables[at, 0], tables[at, 1], tables[at, 2], tables[at, 3]
        for k in range(out.size):
            bits = out[k]
            out[k] = none if bits == 3 else one if bits == 2 else two if bits == 0 else missing
    return codes


@inner
def _line_sums(line: NDArray[uint8], lanes: Floats) -> tuple[float32, float32, float32]:
    """Over the genotypes whose low bit is set, whose high bit is, and both."""
    low = high = both = float32(0)
    for k in range(line.size):
        byte, its_low, its_high, its_both = line[k], float32(0), float32(0), float32(0)
        for lane in range(4):
            is_low, is_high = float32(byte >> 2 * lane & 1), float32(byte >> 2 * lane + 1 & 1)
            its_low += lanes[lane, k] * is_low
            its_high += lanes[lane, k] * is_high
            its_both += lanes[lane, k] * is_low * is_high
        low, high, both = low + its_low, high + its_high, both + its_both
    return low, high, both


@compiled
def sums(packed: NDArray[uint8], snps: Indices, values: Floats) -> Floats:
    """Sum `values` (lines, 4, bytes) over no copy, one, two and missing, as (snps, lines, 4)."""
    found = np.empty((len(snps), len(values), 4), float32)
    for number in range(len(values)):
        total = values[number].sum()
        for at, snp in enumerate(snps):
            low, high, both = _line_sums(packed[snp], values[number])
            out = found[at, number]
            out[0], out[1], out[2], out[3] = (
                both,
                high - both,
                total - low - high + both,
                low - both,
            )
    return found
