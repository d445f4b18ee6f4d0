"""Which columns of a wide table are worth learning weights for."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nearkin.auto.drafting import first_bins, usual_width
from nearkin.auto.examples import Examples
from nearkin.auto.screening import explained
from nearkin.auto.spaces import MOST_MIXED_COORDINATES

_MOST_COLUMNS = 1_000
_LEAST_COORDINATES = 32


class Shortlists(NamedTuple):
    broad: Sequence[int]
    """Nearly all the columns, since some may matter only together with others."""
    narrow: Sequence[int]
    """Those that tell something alone, if they are few enough to mix. Otherwise `broad`."""


def shortlist(examples: Examples, columns: Sequence[int]) -> Shortlists:
    """Both lists hold all of `columns`, unless those are too many to mix."""
    widths = np.array([usual_width(examples.columns[at]) for at in columns])
    if widths.sum() <= MOST_MIXED_COORDINATES:
        return Shortlists(columns, columns)
    binnings = [first_bins(examples.columns[at], examples.values[:, at]) for at in columns]
    order = np.argsort(-explained(binnings, examples.neutral_answers), kind="stable")
    ranked, totals = np.asarray(columns)[order], np.cumsum(widths[order])
    broad = sorted(ranked[:_MOST_COLUMNS].tolist())
    # The best of many useless columns passes this by chance only rarely.
    evidence = explained(binnings, examples.neutral_answers, caution=2)[order] * len(examples)
    is_kept = (evidence > 2 * np.log(len(columns))) | (totals <= _LEAST_COORDINATES)
    if widths[order][is_kept].sum() > MOST_MIXED_COORDINATES:
        return Shortlists(broad, broad)
    return Shortlists(broad, sorted(ranked[is_kept].tolist()))
