"""A grid of decision regions against scikit-learn's, and the explorer's time to a new picture."""

import tempfile
from pathlib import Path
from statistics import median

import matplotlib.pyplot as plt
import numpy as np
import polars as pl
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.harness import Table, data_folder, duration, race, ratio
from nearkin import plots, read_table
from nearkin.plots.geometry import Window
from nearkin.plots.plane import Plane
from nearkin.plots.reading import read_rows
from nearkin.voting import Rule
from tests import browser

KS, PS, SIDE = (1, 5, 10, 20), (1, 2, 3, np.inf), 300

# From a change until the reply has come and the browser has painted it. Then the page may refine.
TIMED = """new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error(`no reply to ${argument}`)), 20_000)
    const [name, value] = argument, reply = model('reply'), start = performance.now()
    const painted = () => {
        reply.properties.tags.change.disconnect(painted)
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)))
    }
    reply.properties.tags.change.connect(painted)
    const [x, y] = Array.isArray(value) ? value : []
    if (name == 'cells') model(name).active = value
    else if (x === undefined) model(name).value = value
    else model('map').js_event_callbacks[name][0].execute({event_name: name, x, y})
})"""
CHANGES = {
    "drag the query": [("pan", [x, 0.3]) for x in (-1, -0.5, 0, 0.5, 1)],
    "k": [("k", k) for k in (1, 10, 25, 50, 5)],
    "p": [("p", place) for place in (1, 3, 6, 9, 5)],
    "scale": [("scale", place) for place in "02341"],
    "add or remove a row": [("tap", [x, 2]) for x in (-2, -1, 0, 1, 2)],
    "Voronoi cells": [("cells", is_on) for is_on in (True, False) * 2],
    "k = 0, all rows": [("k", k) for k in (0, 5) * 2],
}
UNDOING = ("cells", False), ("k", 5)


def grid(name: str, X: np.ndarray, y: np.ndarray) -> list[str]:
    test = np.arange(len(y)) % 3 == 0
    train, held_out = (X[~test], y[~test]), (X[test], y[test])
    xs, ys = Window.around(X).pixels(SIDE, SIDE)

    def peers() -> list[KNeighborsClassifier]:
        return [KNeighborsClassifier(k, p=p, n_jobs=-1).fit(*train) for p in PS for k in KS]

    def peer_answers() -> None:
        mesh = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
        for model in peers():
            model.predict(mesh)

    def our_answers() -> None:
        plane = Plane(read_rows(*train))
        for p in PS:
            plane.regions(xs, ys, p, [Rule(k) for k in KS])

    def peer_figure() -> None:
        figure, panels = plt.subplots(4, 4, figsize=(12, 10))
        for model, ax in zip(peers(), panels.flat, strict=True):
            DecisionBoundaryDisplay.from_estimator(
                model, X, grid_resolution=SIDE, response_method="predict", ax=ax
            )
            ax.scatter(*X.T, c=y)
            ax.set_title(f"{model.score(*held_out):.1%}")
        plt.close(figure)

    def our_figure() -> None:
        plt.close(plots.decision_grid(*train, X_test=X[test], y_test=y[test], n_neighbors=KS, p=PS))

    our_figure()
    contenders = peer_answers, our_answers, peer_figure, our_figure
    a, b, c, d = race({each.__name__: each for each in contenders}, rounds=3).values()
    return [name, duration(a), duration(b), ratio(a, b), duration(c), duration(d), ratio(c, d)]


def explorer_times(n_rows: int) -> list[str]:
    """The median and the worst time of each kind of change."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 2))
    y = np.digitize(np.sin(2 * X[:, 0]) + X[:, 1] + rng.normal(0, 0.4, n_rows), [-0.7, 0.7])
    cells = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.parquet")
        pl.DataFrame({"a": X[:, 0], "b": X[:, 1], "class": y}).write_parquet(path)
        with browser.explorer(path) as address, browser.visit(address) as visitor:
            for kind, changes in CHANGES.items():
                times = []
                for change in changes:
                    visitor.wait_for_reply()
                    seconds = visitor.run(TIMED, change) / 1000
                    times += [seconds] * (kind == "k" or change not in UNDOING)
                cells.append(f"{duration(median(times))} ({duration(max(times))})")
    return cells


def run() -> list[Table]:
    plt.switch_backend("agg")
    thyroid = read_table(data_folder() / "lessons/new-thyroid.csv").to_numpy()
    phoneme = read_table(data_folder() / "tables/phoneme.csv").to_numpy()
    rows = [
        grid("thyroid, 215 rows", thyroid[:, [1, 4]], thyroid[:, -1].astype(int)),
        grid("phoneme, 5,404 rows", phoneme[:, [0, 3]], phoneme[:, -1].astype(int)),
    ]
    header = ["table", "predictions: scikit-learn", "nearkin", "ratio"]
    tables = [Table("regions", [*header, "figure: scikit-learn", "nearkin", "ratio"], rows)]
    if browser.CHROMIUM:
        lines = zip(CHANGES, explorer_times(1_000), explorer_times(100_000), strict=True)
        header = ["change", "1,000 rows: median (worst)", "100,000 rows: median (worst)"]
        tables.append(Table("explorer", header, [*map(list, lines)]))
    return tables
