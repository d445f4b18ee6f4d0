import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from nearkin import KNeighborsClassifier, KNeighborsSearchCV, StratifiedFolds, read_table


def test_the_report_says_what_was_taken(nearkin, shop):
    report = nearkin("fit", shop, "--drop", "price", "--json").json
    assert (report["rows"], report["task"], report["target"]) == (60, "classification", "kind")
    assert report["columns"] == {"size": "number", "region": "category", "day": "date"}
    assert report["ignored"] == {"price": "left out by --drop", "code": "identifier"}
    assert report["score"]["value"] > 0.9
    assert (report["score"]["metric"], report["score"]["baseline"]) == ("accuracy", 0.5)
    run = nearkin("fit", shop, "--drop", "price")
    assert all(word in run.out for word in ("classification", "Recall", "Baseline", "identifier"))
    assert '"size" alone predicts' in run.err


def test_given_settings_are_kept(nearkin, shop):
    flags = "--k", 0, "--p", "inf", "--scale", "none", "--best", 1, "--drop", "kind"
    report = nearkin("fit", shop, "--target", 5, *flags, "--json").json
    settings = [report["settings"][name] for name in ("n_neighbors", "p", "weights", "scale")]
    assert settings == ["all", "inf", "softmax", None]
    assert (report["task"], list(report["columns"])) == ("regression", ["size"])


def test_rows_without_a_target_are_counted(nearkin, shop, file):
    run = nearkin("fit", file(shop.read_text().replace("small", "?", 2)), "--json")
    assert (run.json["rows"], run.json["rows_without_target"]) == (58, 2)
    assert "left out 2 rows" in run.err


def test_a_stray_word_matters_only_in_a_column_that_is_used(nearkin, shop, file):
    table = file(shop.read_text() + "060,big,EU,2024-03-01,1,large\n")
    run = nearkin("fit", table)
    assert run.status == 1
    assert 'row 61 (line 62), column "size"' in run.err
    assert nearkin("fit", table, "--drop", "size").status == 0


def test_every_thyroid_row_is_used_and_predicted(nearkin, data, tmp_path):
    table, model = data / "lessons/new-thyroid.csv", tmp_path / "thyroid.nearkin"
    assert nearkin("fit", table, "-o", model, "--json").json["rows"] == 215
    rows = nearkin("predict", model, table).rows
    assert len(rows) == 215
    assert np.mean([row["prediction"] == row["column_6"] for row in rows]) > 0.95


def test_tune_gives_the_scores_of_a_pipeline_search(nearkin):
    report = nearkin("tune", "example:wine", "--k", "1:7:2", "--p", 1, "--cv", 3, "--json").json
    wine = read_table("example:wine")
    pipeline = make_pipeline(StandardScaler(), KNeighborsClassifier(p=1))
    grid = {"kneighborsclassifier__n_neighbors": [1, 3, 5, 7]}
    search = KNeighborsSearchCV(pipeline, grid, cv=StratifiedFolds(3), return_train_score=True)
    results = search.fit(wine[:, :-1].to_numpy(), wine[:, -1].to_numpy()).cv_results_
    assert [r["score"] for r in report["results"]] == pytest.approx(results["mean_test_score"])
    trains = [np.mean(r["train_scores"]) for r in report["results"]]
    assert trains == pytest.approx(results["mean_train_score"])
    assert report["best"]["score"] == pytest.approx(search.best_score_)


def test_tune_drops_what_a_fold_cannot_hold(nearkin, shop):
    flags = "--k", "0:45", "--p", "1,inf", "--scale", "none,standard", "--cv", 3
    run = nearkin("tune", shop, *flags, "--json")
    assert len(run.json["results"]) == 41 * 4
    assert {r["weights"] for r in run.json["results"] if r["k"] == 0} == {"softmax"}
    assert "k = 41" in run.err
    assert "leave-one-out" in nearkin("tune", shop, "--k", "0:3", "--cv", "loo").out


def test_a_model_does_not_replace_a_table(nearkin, shop, file):
    other = file("old")
    assert (nearkin("fit", shop, "-o", other).status, other.read_text()) == (2, "old")
