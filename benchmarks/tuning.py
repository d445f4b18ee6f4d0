"""`KNeighborsSearchCV` beside `GridSearchCV` over scikit-learn's classifier, both on all cores."""

from functools import partial

from sklearn import neighbors
from sklearn.model_selection import GridSearchCV

from benchmarks.harness import Table, duration, race, ratio
from benchmarks.labelled import read
from nearkin import KNeighborsClassifier, KNeighborsSearchCV

GRID = {"n_neighbors": range(1, 51), "weights": ["uniform", "distance"], "p": [1, 2]}
FILES = {
    "thyroid": "lessons/new-thyroid.csv",
    "phoneme": "tables/phoneme.csv",
    "optdigits": "published/optdigits.tra",
}


def run() -> list[Table]:
    ours = KNeighborsSearchCV(KNeighborsClassifier(), GRID, cv=5)
    theirs = GridSearchCV(neighbors.KNeighborsClassifier(), GRID, cv=5, n_jobs=-1)
    rows = []
    for name, file in FILES.items():
        X, y = read(file)
        ours.fit(X, y)
        GridSearchCV(theirs.estimator, {"p": [1, 2]}, n_jobs=-1).fit(X, y)  # starts its workers
        fast, slow = race(
            {"ours": partial(ours.fit, X, y), "theirs": partial(theirs.fit, X, y)}
        ).values()
        scores = f"{ours.best_score_:.4f}", f"{theirs.best_score_:.4f}"
        rows.append([name, duration(fast), duration(slow), ratio(slow, fast), *scores])
    header = ["data", "nearkin", "scikit-learn", "ratio", "our best score", "its best score"]
    return [Table("tuning", header, rows)]
