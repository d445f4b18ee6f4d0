"""The score of every k and weighting, from one search."""

from collections.abc import Sequence

import numpy as np

from nearkin.arrays import Array, FloatArray
from nearkin.errors import InputError
from nearkin.search import Index
from nearkin.selection.scores import SCORERS, Scorer, default_scoring, find_scorer
from nearkin.voting import Electorate, Rule, vote


def fitting(rules: Sequence[Rule], n_voters: int) -> list[int]:
    """The positions of the rules that `n_voters` rows are enough for."""
    return [slot for slot, rule in enumerate(rules) if (rule.k or 1) <= n_voters]


def choose_scoring(scoring: str | None, n_classes: int) -> tuple[str, Scorer]:
    """The name and scorer that a user asks for. A regression has 0 classes."""
    scoring = scoring or default_scoring(n_classes > 0)
    scorer = find_scorer(scoring, n_classes)
    if scorer is None:
        names = ", ".join(name for name in SCORERS if find_scorer(name, n_classes))
        raise InputError(f"Cannot score this target by {scoring!r}. Use one of {names}.")
    return scoring, scorer


def score_rules(
    index: Index,
    electorate: Electorate,
    rules: Sequence[Rule],
    held_out: tuple[Array, Array] | None = None,
    *,
    scoring: str | None = None,
    weights: FloatArray | None = None,
    threads: int | None = None,
) -> FloatArray:
    """Each rule's score on `held_out`, a pair of rows and their truth, or by leave-one-out.

    `scoring` is a name in `SCORERS`, by default accuracy or R². `weights` weigh the scored rows.
    A rule whose k is more than the index holds scores NaN.
    """
    _, scorer = choose_scoring(scoring, len(electorate.class_counts))
    Q, truth = held_out or (None, electorate.choices)
    if not electorate.has_classes:
        truth = truth.reshape(len(truth), -1)
    scores = np.full(len(rules), np.nan)
    if slots := fitting(rules, index.n_rows - (Q is None)):
        chosen = [rules[slot] for slot in slots]
        outcome = vote(
            index, electorate, Q, chosen, probabilities=scorer.needs_probabilities, threads=threads
        )
        scores[slots] = scorer.score(
            truth, outcome, np.ones(len(truth)) if weights is None else weights
        )
    return scores
