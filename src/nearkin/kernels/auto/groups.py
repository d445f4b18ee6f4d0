"""How much of the answers' variance a grouping of the rows explains."""

from nearkin.arrays import FloatArray, IntArray
from nearkin.kernels.auto.gradient import Answers
from nearkin.kernels.jit import kernel


@kernel
def explain_groupings(
    groupings: IntArray,
    answers: Answers,
    sums: FloatArray,
    sizes: FloatArray,
    squares: FloatArray,
    counts: FloatArray,
) -> None:
    """For each line of `groupings`, add up its groups' |sum of answers|² / weight, and count them.

    `sums` (groups x slots) and `sizes` (groups) are scratch space, all 0 before and after.
    """
    slots, amounts, weights = answers
    for line in range(len(groupings)):
        last = 0
        for row in range(len(slots)):
            group = groupings[line, row]
            sums[group, slots[row]] += amounts[row] * weights[row]
            sizes[group] += weights[row]
            last = max(last, group)
        for group in range(last + 1):
            if sizes[group] > 0:
                for slot in range(sums.shape[1]):
                    squares[line] += sums[group, slot] ** 2 / sizes[group]
                    sums[group, slot] = 0.0
                sizes[group] = 0.0
                counts[line] += 1
