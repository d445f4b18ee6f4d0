"""Whole processes: the command line beside the pandas and scikit-learn script that it replaces."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import Table, data_folder, duration, race, ratio

NEARKIN = sys.executable, "-m", "nearkin"
SIZES = 200, 1_000_000

# The peer's model is scikit-learn's default, standardised. The settings that `nearkin fit` chooses
# by itself cost more: usually two searches, for more neighbours.
PEER_SETTINGS = "--k 5 --p 2 --weights uniform --scale standard --feature-weights none"
PEER_FIT = """
import sys, joblib, pandas as pd
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
table = pd.read_csv(sys.argv[1])
model = make_pipeline(StandardScaler(), KNeighborsClassifier(n_jobs=-1))
joblib.dump(model.fit(table.iloc[:, :-1], table.iloc[:, -1]), sys.argv[2])
"""
PEER_PREDICT = """
import sys, joblib, pandas as pd
model, table = joblib.load(sys.argv[1]), pd.read_csv(sys.argv[2])
shares = model.predict_proba(table[model.feature_names_in_])
table["prediction"] = model.classes_[shares.argmax(axis=1)]
table[[f"probability_{label}" for label in model.classes_]] = shares
table.to_csv(sys.argv[3], index=False)
"""
PEER_START = """
import sys, pandas as pd
from sklearn import model_selection, neighbors, pipeline, preprocessing
table = pd.read_csv(sys.argv[1])
X, y = table.iloc[:, :-1], table.iloc[:, -1]
scaler, knn = preprocessing.StandardScaler(), neighbors.KNeighborsClassifier(n_jobs=-1)
model = pipeline.Pipeline([("scale", scaler), ("knn", knn)])
"""
# For each command: its flags, and what a script does instead.
OTHER_JOBS = {
    "fit": (PEER_SETTINGS, "model_selection.cross_val_score(model, X, y, cv=4); model.fit(X, y)"),
    "neighbors": (
        "--k 5",
        "distances, rows = knn.fit(scaler.fit_transform(X), y).kneighbors()\n"
        "pd.DataFrame({'row': rows.ravel(), 'distance': distances.ravel()}).to_csv(sys.stdout)",
    ),
    "tune": (
        "--k 1,5,9,13 --p 2 --cv 3",
        "model_selection.GridSearchCV(model, {'knn__n_neighbors': [1, 5, 9, 13]}, cv=3).fit(X, y)",
    ),
}
OTHER_SHAPES = (100_000, 6), (1_000, 2_000)
# A child's peak memory starts from its parent's, so it is measured from a small process.
PEAK_MEMORY = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(peak >> (20 if sys.platform == "darwin" else 10))
"""


def call(*command: object, **environment: str) -> str:
    arguments, variables = list(map(str, command)), os.environ | environment
    return subprocess.run(
        arguments, env=variables, check=True, capture_output=True, text=True
    ).stdout


def jittered(table: pl.DataFrame, rows: int) -> pl.DataFrame:
    """New rows like the table's, so that no two queries are the same."""
    rng = np.random.default_rng(0)
    values = table[:, :-1].to_numpy()
    drawn = values[rng.integers(len(values), size=rows)]
    noise = rng.normal(size=drawn.shape) * values.std(axis=0) / 10
    return pl.DataFrame((drawn + noise).round(3), schema=table.columns[:-1])


def predict_lines(source: Path, folder: Path) -> list[list[str]]:
    table = pl.read_csv(source, has_header=False, infer_schema_length=None)
    train, queries, out = folder / "train.csv", folder / "queries.csv", folder / "out.csv"
    table.write_csv(train)
    call(sys.executable, "-c", PEER_FIT, train, folder / "peer")
    commands = {"peer": (sys.executable, "-c", PEER_PREDICT, folder / "peer", queries, out)}
    for name, settings in (("same", PEER_SETTINGS.split()), ("chosen", [])):
        call(*NEARKIN, "fit", train, *settings, "-o", folder / name)
        call(*NEARKIN, "predict", folder / name, train)
        commands[name] = *NEARKIN, "predict", folder / name, queries, "-o", out
    lines = []
    for size in SIZES:
        jittered(table, size).write_csv(queries)
        peer, *ours = race({who: partial(call, *line) for who, line in commands.items()}).values()
        memory = call(sys.executable, "-c", PEAK_MEMORY, *commands["same"]).strip()
        figures = (f"{duration(taken)} ({ratio(peer, taken)})" for taken in ours)
        name = f"{source.stem}, {table.height:,} rows"
        lines.append([name, f"{size:,}", duration(peer), *figures, f"{memory} MB"])
    return lines


def other_lines(folder: Path) -> list[list[str]]:
    lines, path = [], folder / "table.csv"
    for shape in OTHER_SHAPES:
        values = np.random.default_rng(0).normal(size=shape).round(4)
        labels = np.where(values[:, 0] + values[:, 1] > 0, "high", "low")
        pl.DataFrame(values).with_columns(label=labels).write_csv(path)
        for command, (flags, script) in OTHER_JOBS.items():
            ours = partial(call, *NEARKIN, command, path, *flags.split())
            ours()
            peer = partial(call, sys.executable, "-c", PEER_START + script, path)
            times = race({"peer": peer, "ours": ours}, rounds=2).values()
            size = "{:,} x {:,}".format(*shape)
            lines.append([f"`{command}`", size, *map(duration, times), ratio(*times)])
    return lines


def run() -> list[Table]:
    thyroid = data_folder() / "lessons/new-thyroid.csv"
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        call(*NEARKIN, "fit", thyroid, NUMBA_CACHE_DIR=folder)
        first_fit = time.perf_counter() - start
        lines = predict_lines(thyroid, Path(folder))
        lines += predict_lines(data_folder() / "tables/phoneme.csv", Path(folder))
        others = other_lines(Path(folder))
    starts = race(
        {
            "`nearkin --help`": partial(call, *NEARKIN, "--help"),
            "`nearkin fit` on thyroid": partial(call, *NEARKIN, "fit", thyroid),
        }
    )
    starts["the same, the first time ever (compiling)"] = first_fit
    header = ["trained on", "rows predicted", "pandas + scikit-learn", "nearkin, same settings"]
    return [
        Table("cli-start", ["command", "time"], [[n, duration(t)] for n, t in starts.items()]),
        Table("cli-predict", [*header, "nearkin, its own settings", "our peak memory"], lines),
        Table(
            "cli-others", ["command", "table", "pandas + scikit-learn", "nearkin", "ratio"], others
        ),
    ]
