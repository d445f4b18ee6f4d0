"""Choosing a table model's settings from its training rows.

`fit_model` reads the table into `Examples`, whose order depends on their content alone. `choose`
sketches a space for each recipe (`drafting`, `effects`), learns its column weights (`screening`,
`learning`), picks k and the weighting by cross-validated error, and keeps the one or two spaces
that predict best. The same choice, made again without some of the rows, predicts those rows for the
honest score.

scikit-learn is imported only for mutual information, and for scorers that nearkin lacks.
"""

from nearkin.auto.fitting import fit_model
from nearkin.auto.options import SCALES, Options
from nearkin.auto.ranking import rank_columns
from nearkin.auto.target import infer_task

__all__ = ["SCALES", "Options", "fit_model", "infer_task", "rank_columns"]
