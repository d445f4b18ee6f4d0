"""Shapley values from their definition: every coalition, under every order of tied rows."""

from itertools import combinations, permutations, product
from math import comb

import numpy as np

from naive.search import distances


def values_for_judge(ranked, is_classmate, k):
    def worth(coalition):
        return sum(is_classmate[row] for row in [r for r in ranked if r in coalition][:k]) / k

    values, n = np.zeros(len(is_classmate)), len(ranked)
    for row in ranked:
        others = [other for other in ranked if other != row]
        for size in range(n):
            gains = (worth({row, *rest}) - worth(set(rest)) for rest in combinations(others, size))
            values[row] += sum(gains) / (n * comb(n - 1, size))
    return values


def shapley_values(X, y, k):
    total = np.zeros(len(X))
    for judge, line in enumerate(distances(X, X, p=1)):
        others = [row for row in range(len(X)) if row != judge]
        tiers = [[row for row in others if line[row] == d] for d in sorted(set(line[others]))]
        orders = [sum(order, ()) for order in product(*map(permutations, tiers))]
        total += np.mean([values_for_judge(order, y == y[judge], k) for order in orders], axis=0)
    return total
