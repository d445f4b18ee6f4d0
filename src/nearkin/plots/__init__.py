"""Pictures of the method, drawn with Matplotlib.

A function that draws one panel takes `ax=` and returns the axes; the others return a figure. None
changes Matplotlib's settings.

`reading` turns tables into `rows`, `plane` asks the engine and `geometry` makes shapes. They draw
nothing, and the explorer is built on them too.
"""

from nearkin.plots.canvas import save
from nearkin.plots.charts import classes, confusion, feature_ranking
from nearkin.plots.curves import k_curve
from nearkin.plots.grid import decision_grid
from nearkin.plots.maps import decision_regions, regression, scatter, voronoi
from nearkin.plots.reasons import explanation

__all__ = [
    "classes",
    "confusion",
    "decision_grid",
    "decision_regions",
    "explanation",
    "feature_ranking",
    "k_curve",
    "regression",
    "save",
    "scatter",
    "voronoi",
]
