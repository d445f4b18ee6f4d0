"""Error and fit time of the automatic estimators, beside a grid-searched kNN and a forest."""

import time
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
import polars as pl
from sklearn import ensemble, neighbors
from sklearn.compose import ColumnTransformer
from sklearn.datasets import make_classification
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.harness import Table, data_folder, duration, ratio
from nearkin import AutoKNNClassifier, AutoKNNRegressor, read_table

MOST_TRAINING_ROWS = 5_000
ENOUGH_TEST_ROWS = 1_000
GRID = {
    "knn__n_neighbors": [1, 3, 5, 9, 15, 25],
    "knn__weights": ["uniform", "distance"],
    "knn__p": [1, 2],
}

Problem = tuple[pd.DataFrame, np.ndarray, bool]  # the last is whether it is a regression


class Task(NamedTuple):
    files: str
    target: int = -1
    is_regression: bool = False
    drop: tuple[str, ...] = ()  # identifiers, which the peers would not notice


# The defaults were worked out on these tables,
DEVELOPED_ON = {
    "optdigits": Task("published/optdigits.tra published/optdigits.tes"),
    "vowel": Task("published/vowel.train published/vowel.test", 1, drop=("row.names",)),
    "ionosphere": Task("published/ionosphere.csv"),
    "sonar": Task("published/sonar.csv"),
    "satimage": Task("published/sat.trn published/sat.tst"),
    "letter": Task("published/letter-recognition.data", 0),
    "glass": Task("tables/glass.csv"),
    "pima": Task("tables/pima-indians-diabetes.csv"),
    "german": Task("tables/german.csv"),
    "titanic": Task("tables/titanic_train.csv", 1, drop=("PassengerId", "Name")),
    "spam": Task("tables/spam.data"),
    "phoneme": Task("tables/phoneme.csv"),
    "mammography": Task("tables/mammography.csv"),
    "adult": Task("tables/adult-train.csv"),
    "abalone": Task("tables/abalone.csv", -1, True),
    "California": Task("tables/california_housing.csv", -1, True),
    "red wine": Task("tables/winequality-red.csv", -1, True),
    "car prices": Task("tables/auto_imports.csv", -1, True),
    "mpg": Task("tables/auto-mpg.csv", 0, True),
}
# and these were kept apart as a check.
KEPT_APART = {
    "bank": Task("wild/bank.csv"),
    "penguins": Task("wild/penguins_size.csv", 0),
    "bloggers": Task("wild/kohkiloyeh.xlsx"),
    "seeds": Task("wild/seeds_dataset.txt"),
    "breast cancer": Task("wild/breast-cancer.csv"),
    "horse colic": Task("wild/horse-colic.csv", 23, drop=("column_3",)),
    "wine": Task("example:wine"),
    "digits": Task("example:digits"),
    "concrete": Task("wild/Concrete_Data.xls", -1, True),
    "diabetes": Task("example:diabetes", -1, True),
}


def load(task: Task) -> Problem:
    names = [name if ":" in name else data_folder() / name for name in task.files.split()]
    table = pl.concat([read_table(name) for name in names], how="vertical_relaxed")
    target = table.columns[task.target]
    table = table.drop_nulls(target)
    features = table.drop(target, *task.drop)
    X = pd.DataFrame({column.name: column.to_numpy() for column in features})
    return X, table[target].to_numpy(), task.is_regression


def generated() -> dict[str, Problem]:
    """Shapes that the public tables lack."""
    rng, n_rows = np.random.default_rng(0), 2_000
    many = make_classification(n_rows, n_informative=10, n_classes=40, class_sep=2, random_state=0)
    wide = make_classification(400, 1_000, n_informative=8, n_redundant=12, random_state=0)
    X, y, _ = shops(n_rows, 300)
    x = rng.normal(size=(8, n_rows))
    skewed = np.exp(x[0] + 0.6 * x[1] * (x[2] > 0) + 0.4 * rng.normal(size=n_rows))
    rules = np.where(x[0] > 0.25, x[1] > -0.5, np.where(x[2] > 0, x[3] > 0.8, x[4] < -0.25))
    return {
        "40 classes": (pd.DataFrame(many[0]).add_prefix("x"), many[1], False),
        "1,000 columns": (pd.DataFrame(wide[0]).add_prefix("x"), wide[1], False),
        "300 levels": (X, y, True),
        "30 % gaps": (X.mask(rng.random(X.shape) < 0.3), y, True),
        "skewed target": (pd.DataFrame(np.exp(x.T)).add_prefix("x"), skewed, True),
        "nested thresholds": (
            pd.DataFrame(x.T).add_prefix("x"),
            rules ^ (rng.random(n_rows) < 0.03),
            False,
        ),
    }


def shops(n_rows: int, n_levels: int) -> Problem:
    """Ten numbers of which three matter, and a category whose levels each have an effect."""
    rng = np.random.default_rng(0)
    x, shop = rng.normal(size=(10, n_rows)), rng.integers(n_levels, size=n_rows)
    y = x[0] * x[1] + np.sin(2 * x[2]) + rng.normal(size=n_levels)[shop]
    X = pd.DataFrame(x.T).add_prefix("x").assign(shop=[f"s{code}" for code in shop])
    return X, y + 0.3 * rng.normal(size=n_rows), True


def contenders(X: pd.DataFrame, is_regression: bool) -> list:
    """nearkin, the grid search on all cores, and the forest."""
    numbers = list(X.select_dtypes("number"))
    prepare = ColumnTransformer(
        [
            ("numbers", make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), numbers),
            (
                "categories",
                OneHotEncoder(handle_unknown="ignore", sparse_output=False),
                [name for name in X if name not in numbers],
            ),
        ]
    )
    ours, knn, forest = (
        (AutoKNNRegressor, neighbors.KNeighborsRegressor, ensemble.RandomForestRegressor)
        if is_regression
        else (AutoKNNClassifier, neighbors.KNeighborsClassifier, ensemble.RandomForestClassifier)
    )
    return [
        ours(),
        GridSearchCV(Pipeline([("prepare", prepare), ("knn", knn())]), GRID, cv=3, n_jobs=-1),
        make_pipeline(prepare, forest(random_state=0, n_jobs=-1)),
    ]


def measure(
    X: pd.DataFrame, y: np.ndarray, is_regression: bool
) -> tuple[int, np.ndarray, np.ndarray]:
    """The training rows, and each contender's error and fit time, over up to four folds."""
    losses, times = [], []
    for train, test in KFold(4, shuffle=True, random_state=1).split(X):
        train = np.random.default_rng(1).permutation(train)[:MOST_TRAINING_ROWS]
        predictions = []
        for model in contenders(X, is_regression):
            start = time.perf_counter()
            model.fit(X.iloc[train], y[train])
            times.append(time.perf_counter() - start)
            predictions.append(model.predict(X.iloc[test]))
        guesses = np.array(predictions)
        losses.append((guesses - y[test]) ** 2 if is_regression else guesses != y[test])
        if len(losses) * len(test) >= ENOUGH_TEST_ROWS:
            break
    errors = np.hstack(losses).mean(axis=1) ** (0.5 if is_regression else 1)
    return len(train), errors, np.median(np.reshape(times, (-1, 3)), axis=0)


def compare(key: str, problems: dict[str, Problem]) -> Table:
    rows, relatives, speeds = [], [], []
    for name, (X, y, is_regression) in problems.items():
        n_rows, errors, times = measure(X, y, is_regression)
        shown = [f"{error:,.4g}" if is_regression else f"{error:.1%}" for error in errors]
        relative = ["", ""]
        if errors.all():  # A ratio to or from no errors at all says nothing.
            relatives.append(errors[0] / errors[1:])
            relative = [f"{each:.2f}" for each in relatives[-1]]
        speeds.append(times[1] / times[0])
        timing = [duration(times[0]), ratio(times[1], times[0])]
        rows.append([name, f"{n_rows:,}", *shown, *relative, *timing])
    means = [f"**{mean:.2f}**" for mean in np.exp(np.log(relatives).mean(axis=0))]
    rows.append(["**overall**", "", "", "", "", *means, "", f"**{np.median(speeds):.1f}x**"])
    header = ["table", "rows", "nearkin", "grid kNN", "forest", "÷ grid kNN", "÷ forest"]
    return Table(key, [*header, "fit", "speed against the grid"], rows)


def whole_adult() -> Table:
    X, y, _ = load(DEVELOPED_ON["adult"])
    Q, truth, _ = load(Task("tables/adult-test.csv"))
    truth = np.array([label.rstrip(".") for label in truth])
    rows = []
    for name, model in zip(["nearkin", "forest"], contenders(X, False)[::2], strict=True):
        start = time.perf_counter()
        model.fit(X, y)
        seconds = time.perf_counter() - start
        rows.append([name, duration(seconds), f"{np.mean(model.predict(Q) != truth):.1%}"])
    return Table("accuracy-adult", [f"adult, {len(X):,} rows", "fit", "test error"], rows)


def growth() -> Table:
    rows = []
    for n_rows in 3_000, 30_000, 300_000:
        X, y, _ = shops(n_rows, 300)
        start = time.perf_counter()
        score = AutoKNNRegressor().fit(X, y).model_.score
        rows.append([f"{n_rows:,}", duration(time.perf_counter() - start), f"{score.value:.3f}"])
    return Table("accuracy-growth", ["rows", "fit", "reported R²"], rows)


def run() -> list[Table]:
    warnings.simplefilter("ignore")  # notices about files, and about classes too small to split
    for name in "german", "mpg":  # compiles, and starts the grid search's workers
        X, y, is_regression = load(DEVELOPED_ON[name])
        for model in contenders(X, is_regression):
            model.fit(X, y)
    return [
        compare("accuracy", {name: load(task) for name, task in DEVELOPED_ON.items()}),
        compare("accuracy-apart", {name: load(task) for name, task in KEPT_APART.items()}),
        compare("accuracy-generated", generated()),
        whole_adult(),
        growth(),
    ]
