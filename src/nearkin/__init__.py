"""Fast, exact k-nearest-neighbours classification and regression."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nearkin.auditing import audit as audit
    from nearkin.auto import rank_columns as rank_columns
    from nearkin.errors import InputError as InputError
    from nearkin.estimators.auto import AutoKNNClassifier as AutoKNNClassifier
    from nearkin.estimators.auto import AutoKNNRegressor as AutoKNNRegressor
    from nearkin.estimators.graphs import KNeighborsTransformer as KNeighborsTransformer
    from nearkin.estimators.graphs import RadiusNeighborsTransformer as RadiusNeighborsTransformer
    from nearkin.estimators.graphs import kneighbors_graph as kneighbors_graph
    from nearkin.estimators.graphs import radius_neighbors_graph as radius_neighbors_graph
    from nearkin.estimators.imputer import KNNImputer as KNNImputer
    from nearkin.estimators.kneighbors import KNeighborsClassifier as KNeighborsClassifier
    from nearkin.estimators.kneighbors import KNeighborsRegressor as KNeighborsRegressor
    from nearkin.estimators.outliers import LocalOutlierFactor as LocalOutlierFactor
    from nearkin.estimators.radius import RadiusNeighborsClassifier as RadiusNeighborsClassifier
    from nearkin.estimators.radius import RadiusNeighborsRegressor as RadiusNeighborsRegressor
    from nearkin.estimators.splitter import StratifiedFolds as StratifiedFolds
    from nearkin.estimators.tuning import KNeighborsSearchCV as KNeighborsSearchCV
    from nearkin.estimators.unsupervised import NearestNeighbors as NearestNeighbors
    from nearkin.explorer import explore as explore
    from nearkin.model.fitted import load as load
    from nearkin.tables.reading import read_table as read_table

__version__ = "0.1.0"

# Names load on first use, so that `import nearkin` costs nothing.
_HOMES = {
    "AutoKNNClassifier": "nearkin.estimators.auto",
    "AutoKNNRegressor": "nearkin.estimators.auto",
    "InputError": "nearkin.errors",
    "KNNImputer": "nearkin.estimators.imputer",
    "KNeighborsClassifier": "nearkin.estimators.kneighbors",
    "KNeighborsRegressor": "nearkin.estimators.kneighbors",
    "KNeighborsSearchCV": "nearkin.estimators.tuning",
    "KNeighborsTransformer": "nearkin.estimators.graphs",
    "LocalOutlierFactor": "nearkin.estimators.outliers",
    "NearestNeighbors": "nearkin.estimators.unsupervised",
    "RadiusNeighborsClassifier": "nearkin.estimators.radius",
    "RadiusNeighborsRegressor": "nearkin.estimators.radius",
    "RadiusNeighborsTransformer": "nearkin.estimators.graphs",
    "StratifiedFolds": "nearkin.estimators.splitter",
    "audit": "nearkin.auditing",
    "load": "nearkin.model.fitted",
    "kneighbors_graph": "nearkin.estimators.graphs",
    "radius_neighbors_graph": "nearkin.estimators.graphs",
    "explore": "nearkin.explorer",
    "rank_columns": "nearkin.auto",
    "read_table": "nearkin.tables.reading",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name in ("classroom", "dask", "plots"):
        return import_module(f"nearkin.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'nearkin' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted(__all__)
