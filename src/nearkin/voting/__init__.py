"""From neighbours to predictions.

An `Electorate` knows what each training row votes for. It turns the engine's neighbourhoods into
`Ballots`, which need nothing else: those of several shards can be merged, and `count` finds their
`Outcome` under any number of `Rule`s. `vote` runs these steps inside a search.

Rows at tied distances form a tier. Tiers take the k seats nearest first, and the rows of a tier
that does not fit share what is left. A row's vote is its share of a seat, times the pull of its
distance, times its own weight.
"""

from nearkin.voting.ballots import Ballots, merge
from nearkin.voting.counting import Outcome, count, winning_labels
from nearkin.voting.electorate import Electorate
from nearkin.voting.polling import vote, vote_each, vote_shares
from nearkin.voting.rules import TIE_BREAKS, TIES, WEIGHTINGS, Rule, make_rule

__all__ = [
    "TIES",
    "TIE_BREAKS",
    "WEIGHTINGS",
    "Ballots",
    "Electorate",
    "Outcome",
    "Rule",
    "count",
    "make_rule",
    "merge",
    "vote",
    "vote_each",
    "vote_shares",
    "winning_labels",
]
