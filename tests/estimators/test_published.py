"""Figures that the makers of public data sets report."""

import numpy as np
import pandas as pd

from nearkin import KNeighborsClassifier, KNeighborsSearchCV


def classic(k=1):
    return KNeighborsClassifier(k, ties="first", tie_break="lowest")


def read(path):
    table = pd.read_csv(path, header=None)
    return table.iloc[:, :-1].to_numpy(), table.iloc[:, -1].to_numpy()


def n_right(X, y, Q, truth):
    return np.count_nonzero(classic().fit(X, y).predict(Q) == truth)


def test_optdigits(data):
    train, test = (read(data / f"published/optdigits.{part}") for part in ("tra", "tes"))
    scores = " ".join(f"{100 * classic(k).fit(*train).score(*test):.2f}" for k in range(1, 12))
    assert scores == "98.00 97.38 97.83 97.61 97.89 97.77 97.66 97.66 97.72 97.55 97.89"


def test_vowel(data):
    train, test = (
        pd.read_csv(data / f"published/vowel.{part}", index_col=0) for part in ("train", "test")
    )
    assert n_right(train.drop(columns="y"), train.y, test.drop(columns="y"), test.y) == 260


def test_ionosphere(data):
    X, y = read(data / "published/ionosphere.csv")
    assert n_right(X[:200], y[:200], X[200:], y[200:]) == 139


def test_sonar(data):
    X, y = read(data / "published/sonar.csv")
    assert n_right(X, y, None, y) == 172
    assert KNeighborsSearchCV(classic(), {}, cv="loo").fit(X, y).best_score_ == 172 / 208


def test_mnist(data):
    with np.load(data / "large/mnist.npz") as sets:
        X, Q = (sets[name].reshape(-1, 784) for name in ("x_train", "x_test"))
        assert n_right(X, sets["y_train"], Q, sets["y_test"]) == 9691
