"""The same exact answers on a Dask cluster, for data that outgrows one machine.

The training rows are cut into *shards*, each an index of the local engine that stays on the
worker that built it. A block of queries visits every shard with a *question*; the shards' partial
answers merge in a tree, and the local vote counts the result.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from nearkin.errors import needs_extra

with needs_extra("dask"):
    import distributed  # noqa: F401
    import pyarrow  # noqa: F401

if TYPE_CHECKING:
    from nearkin.dask.estimators import KNeighborsClassifier, KNeighborsRegressor, NearestNeighbors

__all__ = ["KNeighborsClassifier", "KNeighborsRegressor", "NearestNeighbors"]


def __getattr__(name: str) -> object:
    # Workers import this package too, and have no use for scikit-learn.
    if name not in __all__:
        raise AttributeError(f"module 'nearkin.dask' has no attribute {name!r}")
    return getattr(import_module("nearkin.dask.estimators"), name)


def __dir__() -> list[str]:
    return __all__
