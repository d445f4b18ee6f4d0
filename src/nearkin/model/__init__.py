"""A fitted table model: plain data, and the predictions that follow from it.

A `TableModel` holds its training rows in their own units, and one or two `Voter`s. Each voter
places the rows in its own space and weighs a query's neighbours there; the model averages them.
So every prediction is a weighted sum over training rows, which `TableModel.contributions` lists.

Nothing here imports scikit-learn, SciPy or pandas.
"""

from nearkin.model.panel import Method, Panel
from nearkin.model.records import HeldOut, Score, Voter
from nearkin.model.table_model import Contributions, Prediction, TableModel

__all__ = [
    "Contributions",
    "HeldOut",
    "Method",
    "Panel",
    "Prediction",
    "Score",
    "TableModel",
    "Voter",
]
