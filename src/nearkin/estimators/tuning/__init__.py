"""Grid search that shares fits and searches between candidates."""

from nearkin.estimators.tuning.search import KNeighborsSearchCV

__all__ = ["KNeighborsSearchCV"]
