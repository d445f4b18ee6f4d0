# %% [markdown]
# # How k-nearest neighbours works
#
# To label something new, find the known examples that are most like it and let them vote. This
# lesson asks what "most like" means, and how many examples should vote.
#
# Run it with `python examples/how_knn_works.py`, or open it as a notebook (see docs/lessons.md).

# %%
import os
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import polars as pl
from sklearn.datasets import make_moons
from sklearn.model_selection import ShuffleSplit

import nearkin
from nearkin import KNeighborsClassifier, KNeighborsSearchCV, NearestNeighbors, plots


def side_by_side(count):
    return plt.subplots(1, count, figsize=(5.6 * count, 3.8), layout="constrained")[1]


# %% [markdown]
# ## The nearest neighbour
#
# Fisher's table has 150 irises. Is a flower with petals 2.8 cm long and 0.9 cm wide a setosa?
# The simplest answer copies the label of the nearest flower.

# %%
iris = nearkin.read_table("example:iris")
X = iris.select("petal_length", "petal_width")
y = np.where(iris["species"] == "setosa", "setosa", "other")
query = (2.8, 0.9)
plots.scatter(X, y, query=query, n_neighbors=1)

# %% [markdown]
# Each flower answers for all the places to which it is the nearest: its *Voronoi cell*. The
# boundary between the classes runs along the cells' sides. Nothing was learned; the table is the
# model.

# %%
plots.voronoi(X, y, query=query)

# %% [markdown]
# ## One wrong row
#
# Suppose that a flower at (3.9, 1.7) was written down as a setosa by mistake. With k = 1 it gets a
# cell like any other, and everything in that cell is called a setosa. With k = 5 it is outvoted.

# %%
noisy_X = pl.concat([X, pl.DataFrame({"petal_length": [3.9], "petal_width": [1.7]})])
noisy_y = np.append(y, "setosa")
for k, ax in zip([1, 5], side_by_side(2), strict=True):
    plots.decision_regions(noisy_X, noisy_y, n_neighbors=k, ax=ax)
    model = KNeighborsClassifier(k).fit(noisy_X.to_numpy(), noisy_y)
    print(f"k = {k}: a flower at (3.8, 1.7) is called {model.predict([[3.8, 1.7]])[0]}")

# %% [markdown]
# In a notebook, the next cell is live. Slide k down to 1 and up again, and watch the patch come and
# go. Set "A click adds" to setosa, plant more mistakes beside the first, and see how large k must
# be to outvote two, or three. From a terminal, `nearkin explore example:iris` opens such a page.

# %%
nearkin.explore(noisy_X, noisy_y)

# %% [markdown]
# ## Classes that touch
#
# Setosas are easy. Here is a small set in which no straight line will do: Paweł Skórzewski's
# `classification.tsv` if you have it, and otherwise two interlocking arcs. With k = 1 every row
# lies in its own colour. As k grows, single rows stop shaping the boundary, and some end up on its
# wrong side.

# %%
path = Path(os.environ.get("NEARKIN_DATA", "."), "lessons", "classification.tsv")
if path.exists():
    table = nearkin.read_table(path)
    table.columns = ["class", "x", "y"]
    small_X, small_y = table[:, 1:], table[:, 0]
else:
    small_X, small_y = make_moons(20, noise=0.2, random_state=0)
for k, ax in zip([1, 3, 9], side_by_side(3), strict=True):
    plots.decision_regions(small_X, small_y, n_neighbors=k, grid_resolution=400, ax=ax)

# %% [markdown]
# ## Predicting a number
#
# For a number, the neighbours' values are averaged. With k = 1 the curve jumps to every point,
# noise and all. With k = 40 it averages the hills with the valleys. Beyond the last point it is
# always flat: neighbours cannot extrapolate.

# %%
rng = np.random.default_rng(0)
x = rng.uniform(0, 10, 80)
height = np.sin(x) + rng.normal(0, 0.25, 80)
for k, ax in zip([1, 7, 40], side_by_side(3), strict=True):
    plots.regression(x, height, n_neighbors=k, ax=ax)

# %% [markdown]
# ## Choosing k
#
# The training rows cannot choose k, as each one is its own nearest neighbour and k = 1 looks
# perfect. So set some rows aside as a *validation set*, and score each k on those (the plot
# calls them "test").
#
# Too small a k follows the noise: the training score is far above the validation score. Too large
# a k blurs the shape, and both fall. When all rows vote alike, the commonest class always wins.

# %%
arcs, side = make_moons(600, noise=0.4, random_state=0)
search = KNeighborsSearchCV(
    KNeighborsClassifier(),
    {"n_neighbors": range(1, 390, 2)},
    cv=ShuffleSplit(1, test_size=0.35, random_state=0),
    return_train_score=True,
).fit(arcs, side)
plots.k_curve(search)
print("Chosen on the validation set:", search.best_params_)

# %% [markdown]
# ## What "near" means
#
# The *Minkowski distance* of order p raises each column's difference to the power p, adds them up
# and takes the p-th root. p = 2 is the *Euclidean* distance, a straight line; p = 1 walks along
# the streets of a grid. As p grows, only the largest difference counts. As p shrinks toward 0, each
# difference but 0 comes to add 1, so the sum counts the columns that differ at all. (Its root grows
# without bound, but a root changes no row's rank.) That count is the *Hamming distance*, which
# suits categories, and it is what p = 0 means here.

# %%
for p in 0, 0.5, 1, 2, 8, np.inf:
    distances, _ = NearestNeighbors(n_neighbors=1, p=p).fit([[0, 0, 0]]).kneighbors([[3, 4, 0]])
    print(f"p = {p}: (3, 4, 0) is {distances[0, 0]:.2f} from the origin")

# %% [markdown]
# The dashed outline holds every place as near as the fifth neighbour. Its shape decides who votes.
# So do the units: measure one column in millimetres and it drowns out the other, which is why
# columns are usually scaled first.

# %%
for p, ax in zip([0.5, 2, np.inf], side_by_side(3), strict=True):
    plots.scatter(small_X, small_y, query=(0.2, 0.2), p=p, ax=ax)

# %% [markdown]
# ## Tied votes
#
# An odd k avoids ties between two classes, but not among three. There are three ways out: draw
# lots, take the class that is commonest in the whole table, or take the class of the nearest voter.
# Below, one fig and one pear vote. The pear is nearer, and figs are commoner.

# %%
places, fruit = [[1], [2], [8], [9]], ["pear", "fig", "fig", "fig"]
for rule in "random", "prior", "nearest":
    model = KNeighborsClassifier(2, tie_break=rule, random_state=0).fit(places, fruit)
    print(f"tie_break={rule}: {model.predict([[0]])[0]}")

# %% [markdown]
# ## Missing values
#
# A gap has no distance to anything. You can measure over the columns that both rows have, and
# scale the result up for those left out. Or you can fill the gap from the rows that are nearest in
# the other columns, which is kNN regression again.

# %%
flowers = iris[:, :4].to_numpy()
damaged = [[6.5, 3.0, np.nan, 2.0]]
model = KNeighborsClassifier(metric="nan_euclidean").fit(flowers, iris["species"])
print("Without its petal length, the flower is called", model.predict(damaged)[0])
print("Filled in:", nearkin.KNNImputer().fit(flowers).transform(damaged)[0].round(2))

# %%
plt.show()
