"""One query at a time, one row at a time, straight from the definitions."""

import numpy as np

TOLERANCE = 1e-9


def seats(distances, k, ties):
    """For each row, the range of ranks that it shares, and its tier of tied distances."""
    ranks, tiers, waiting = {}, {}, sorted(range(len(distances)), key=distances.__getitem__)
    while waiting:
        tier = [row for row in waiting if distances[row] <= distances[waiting[0]] * (1 + TOLERANCE)]
        first, waiting = len(ranks), waiting[len(tier) :]
        for place, row in enumerate(sorted(tier), first):
            ranks[row] = [place] if ties == "first" else range(first, first + len(tier))
            tiers[row] = first
    return {row: own for row, own in ranks.items() if own[0] < k}, tiers


def seat_weights(distances, k, rule, n_columns):
    ordered = np.sort(distances)
    d, edge = ordered[:k], ordered[min(k, len(ordered) - 1)]
    if callable(rule.weights):
        return rule.weights(d[None])[0]
    if rule.weights == "uniform":
        return np.ones(k)
    if rule.weights == "distance":
        return 1.0 * (d == 0) if d[0] == 0 else 1 / d
    if rule.weights == "softmax":
        return np.exp((d[0] - d) / rule.temperature)
    if rule.weights == "optimal":
        i, e = np.arange(1, k + 1), 2 / n_columns
        return (1 + 1 / e - (i ** (1 + e) - (i - 1) ** (1 + e)) / (e * k**e)) / k
    if edge <= d[0] * (1 + TOLERANCE):
        return np.ones(k)
    u = np.where(edge <= d * (1 + TOLERANCE), 1, d / edge)
    return {"triangular": 1 - u, "epanechnikov": 1 - u**2, "gaussian": np.exp(-(u**2) / 2)}[
        rule.weights
    ]


def shares(distances, rule, n_columns, weights):
    """Each row's part of the vote."""
    k = rule.k or len(distances)
    by_seat = np.append(seat_weights(distances, k, rule, n_columns), np.zeros(len(distances)))
    votes = np.zeros(len(distances))
    for row, ranks in seats(distances, k, rule.ties)[0].items():
        votes[row] = by_seat[ranks].mean() * weights[row]
    return votes / votes.sum()


def classify(distances, labels, n_classes, rule, n_columns, weights):
    """The classes that may win (several only by a random draw), and the probabilities."""
    totals = np.bincount(labels, shares(distances, rule, n_columns, weights), n_classes)
    tied = np.flatnonzero(totals >= totals.max() * (1 - TOLERANCE))
    if rule.tie_break == "random":
        return list(tied), totals
    seated, tiers = seats(distances, rule.k or len(distances), rule.ties)

    def standing(label):
        members = [*sorted(tiers[row] for row in seated if labels[row] == label), np.inf]
        criteria = members, -np.sum(labels == label), label
        return criteria[["nearest", "prior", "lowest"].index(rule.tie_break) :]

    return [min(tied, key=standing)], totals
