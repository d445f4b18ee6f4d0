# %% [markdown]
# # A study of the thyroid data
#
# Five blood tests of 215 patients, each diagnosed as normal, hyperthyroid or hypothyroid (Danny
# Coomans, from the UCI Machine Learning Repository). Which kNN tells them apart best?
#
# Run it with `python examples/thyroid_study.py`, or open it as a notebook (see docs/lessons.md).
# The file is downloaded, unless the environment variable `THYROID_CSV` holds its path.

# %%
import os
from urllib.request import urlretrieve

import matplotlib.pyplot as plt
import numpy as np
from sklearn.model_selection import train_test_split

import nearkin
from nearkin import StratifiedFolds, plots

URL = "https://raw.githubusercontent.com/jbrownlee/Datasets/master/new-thyroid.csv"

# %% [markdown]
# ## The table
#
# It has no header, and the diagnosis comes last. Seven patients in ten are normal, so an accuracy
# of 70 % is what you get for knowing nothing.

# %%
table = nearkin.read_table(os.environ.get("THYROID_CSV") or urlretrieve(URL)[0], header=False)
table.columns = ["T3 uptake", "thyroxine", "triiodothyronine", "TSH", "TSH response", "diagnosis"]
X = table.drop("diagnosis")
y = table["diagnosis"].replace_strict({1: "normal", 2: "hyper", 3: "hypo"})
print(f"{X.height} patients, {X.width} tests")
plots.classes(y)

# %% [markdown]
# ## Folds that keep the mix
#
# The file is sorted by diagnosis, so cutting it in three would put all the sick in one part.
# Stratified folds deal each class out evenly.

# %%
for number, (_, test) in enumerate(StratifiedFolds(3).split(X, y), 1):
    shares = y[test].value_counts(normalize=True).sort("diagnosis")
    print(f"Fold {number}:", ", ".join(f"{name} {share:.1%}" for name, share in shares.rows()))

# %% [markdown]
# ## Accuracy against k
#
# k = 0 lets every patient vote, with the weight exp(-distance). The training accuracy at k = 1 is
# perfect and means nothing, since each patient finds themselves. The test accuracy falls as k
# grows: a fold trains on only 20 hypothyroid patients, so a wide vote fills up with normal ones.
# k = 0 escapes that here: the distances are so large that all but the nearest weigh next to
# nothing.

# %%
ax = plots.k_curve(X, y, n_neighbors=range(21), cv=3, per_fold=True)
print("Unscaled.", ax.get_title())

# %% [markdown]
# ## The same after scaling
#
# T3 uptake varies nine times as widely as triiodothyronine. Unscaled, it has more say in who is
# near than the other four tests together. Standardising gives each the same say, and k = 1 gains
# almost three points. k = 0 gets much worse: the distances have shrunk, so exp(-distance) is
# flatter and the majority takes over.

# %%
print("Standard deviations:", X.std().to_numpy()[0].round(1))
ax = plots.k_curve(X, y, n_neighbors=range(21), cv=3, per_fold=True, scale="standard")
print("Scaled.", ax.get_title())

# %% [markdown]
# ## Two columns, and a split
#
# A picture has room for two tests. Mutual information ranks them by how much each says about the
# diagnosis. It is a choice made from the data, so a third of each class is put aside first.

# %%
X_train, X_test, y_train, y_test = train_test_split(
    X, y, test_size=1 / 3, stratify=y, random_state=0
)
best_two = list(nearkin.rank_columns(X_train, y_train))[:2]
print(f"{len(y_train)} training and {len(y_test)} test patients; best two: {best_two}")
plots.feature_ranking(X_train, y_train)

# %% [markdown]
# ## Sixteen settings

# %%
ks, ps = [0, 1, 5, 15], [0.5, 1, 2, np.inf]
figure = plots.decision_grid(
    X_train,
    y_train,
    X_test=X_test,
    y_test=y_test,
    features=best_two,
    scale="standard",
    n_neighbors=ks,
    p=ps,
)
print(*(ax.get_title().replace("\n", ": ") for ax in figure.axes), sep="\n")

# %% [markdown]
# ## Which wins, and why
#
# Only k = 5 has the best score under every p, with 69 of the 72 test patients right. It is large
# enough to outvote the odd patient who lies among another class, which k = 1 cannot, and small
# enough for the two small classes to hold their ground. k = 0 loses, because the 100 normal
# patients all have a say.
#
# Except at k = 0, p changes the score by one patient at most. It mostly reshapes the empty upper
# right, where there is nobody to be wrong about. So take k = 5 and p = 2, whose boundary is among
# the plainest.
#
# Hold that lightly. One patient is 1.4 points, which is all that parts k = 1, 5 and 15 at p = 2,
# and another split can reorder them. The best of sixteen scores also flatters itself a little.

# %%
plt.show()
