import csv
import io
import sys

import numpy as np
import pytest
from sklearn import metrics

from nearkin import load, read_table
from nearkin.tables import decoding


def answers(run):
    return [list(row.values())[-4:] for row in run.rows]


def test_every_row_comes_out_as_it_was_typed(nearkin, kinds, shop):
    rows = nearkin("predict", kinds, shop).rows
    typed = list(csv.DictReader(shop.read_text().splitlines()))
    assert [{name: row[name] for name in typed[0]} for row in rows] == typed
    assert list(rows[0])[6:] == [
        "prediction",
        "probability_large",
        "probability_small",
        "unfamiliar",
    ]
    assert all(row["prediction"] == row["kind"] for row in rows)


def test_a_regression_has_an_interval_and_flags_strange_rows(nearkin, prices, file):
    rows = nearkin("predict", prices, file("region,size\nEU,2\nEU,2000\n?,\n")).rows
    assert float(rows[0]["low"]) <= float(rows[0]["prediction"]) <= float(rows[0]["high"])
    assert float(rows[0]["prediction"]) == pytest.approx(25, abs=3)
    assert [row["unfamiliar"] for row in rows] == ["false", "true", "true"]


@pytest.mark.parametrize(
    "text",
    [
        "REGION ; Size\nna;2,5\neu;7\n",
        "Offers\n\nnote,size,region\nx,2.5,NA\ny,7,EU\n",
        "1,2.5,NA,2024-01-01,1,small\n2,7,EU,2024-01-01,1,large\n",
        "1,2.5,NA,2024-01-01,small\n2,7,EU,2024-01-01,large\n",
        "2.5,NA,,\n7,EU,,\n".replace(",,", ",,,,,,"),
        "2.5 NA\n7 EU\n",
    ],
)
def test_columns_are_found_by_name_or_by_position(nearkin, prices, file, text):
    clean = answers(nearkin("predict", prices, file("size,region\n2.5,NA\n7,EU\n")))
    assert answers(nearkin("predict", prices, file(text))) == clean


def test_a_name_may_have_spaces_for_underscores(nearkin, file, tmp_path):
    nearkin("fit", file("body_mass_g,y\n" + "1,a\n3,b\n" * 5), "-o", tmp_path / "m")
    rows = nearkin("predict", tmp_path / "m", file("n,Body Mass G\n1,3\n")).rows
    assert rows[0]["prediction"] == "b"


def test_na_alone_is_still_the_region(nearkin, prices, file):
    why = nearkin("explain", prices, file("size,region\n2.5,NA\n"), "--json").json
    assert why["query"] == {"size": 2.5, "region": "NA"}


def test_codes_match_without_their_zeros_and_new_ones_are_named(nearkin, file, tmp_path):
    table = file("zip,y\n" + "007,01\n012,02\n" * 10)
    assert nearkin("fit", table, "-o", tmp_path / "m").status == 0
    run = nearkin("predict", tmp_path / "m", file("zip\n7\n012\n99\n"))
    assert [row["prediction"] for row in run.rows[:2]] == ["01", "02"]
    assert 'row 3 (line 4), column "zip": not seen in training: "99"' in run.err


def test_a_category_is_known_in_another_spelling_or_code_page(nearkin, file, tmp_path):
    table = file("city,member,y\n" + "Genève,yes,a\nRoma,no,b\nRoma,yes,a\nGenève,no,b\n" * 4)
    nearkin("fit", table, "-o", tmp_path / "m")
    table.write_bytes("city,member\nGenève,Y\n".encode("cp1252"))
    why = nearkin("explain", tmp_path / "m", table, "--encoding", "cp1250", "--json").json
    assert why["query"] == {"city": "Genève", "member": "yes"}


def test_batches_change_nothing(nearkin, prices, file, monkeypatch):
    rows = [f"{n % 9},5;EU" for n in range(300)] + ["1,234;NA"] * 300
    table = file("\n".join(["size;region", *rows]))
    whole = nearkin("predict", prices, table)
    monkeypatch.setattr(decoding, "BLOCK", 1000)
    assert len(whole.rows) == 600
    assert nearkin("predict", prices, table).out == whole.out


@pytest.mark.parametrize(
    ("top", "last", "wanted"),
    [
        ("1.234;EU;01/02/2024;1", "1;EU;13/02/2024;0,5", {"size": 1234, "day": "2024-02-01"}),
        ("1,234;EU;01/02/2024;1", "2.5;EU;02/13/2024;1", {"size": 1234, "day": "2024-01-02"}),
    ],
)
def test_the_last_row_settles_a_doubt_in_the_first(nearkin, kinds, monkeypatch, top, last, wanted):
    text = "\n".join(["size;region;day;unused", *[top] * 600, last])
    monkeypatch.setattr(decoding, "BLOCK", 1000)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    assert nearkin("explain", kinds, "-", "--json").json["query"] == {"region": "EU", **wanted}


def test_the_training_range_settles_a_lone_row(nearkin, prices, file):
    why = nearkin("explain", prices, file("size;region\n2,125;EU\n"), "--json").json
    assert why["query"]["size"] == 2.125


def test_a_single_column_is_not_split(nearkin, file, tmp_path):
    nearkin("fit", file("x,y\n" + "1,a\n3,b\n" * 5), "-o", tmp_path / "m")
    rows = nearkin("predict", tmp_path / "m", file("x\n1,25\n2,75\n")).rows
    assert [(row["x"], row["prediction"]) for row in rows] == [("1,25", "a"), ("2,75", "b")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("size,colour\n1,red\n", 'lacks 1 needed column: "region"'),
        ("size,region\n1,EU\nbig,EU\n", 'row 2 (line 3), column "size": expected a number'),
        ("size,region,size\n1,EU,2\n", 'two columns called "size"'),
        ("1,2,3,4\n", "4 columns and no names"),
    ],
)
def test_a_table_that_does_not_fit_leaves_the_old_output(nearkin, prices, file, text, message):
    old = file("old", "out.csv")
    run = nearkin("predict", prices, file(text), "-o", old)
    assert (run.status, run.out, old.read_text()) == (1, "", "old")
    assert message in run.err


def test_earlier_predictions_are_kept_beside_the_new(nearkin, kinds, prices, shop, tmp_path):
    assert nearkin("predict", kinds, shop, "-o", tmp_path / "kinds.xlsx").status == 0
    row = nearkin("predict", prices, tmp_path / "kinds.xlsx").rows[7]
    assert (row["code"], row["input_prediction"]) == ("007", "large")
    assert float(row["prediction"]) == pytest.approx(float(row["price"]), abs=5)


def test_evaluate_agrees_with_scikit_learn(nearkin, kinds, prices, shop, file, tmp_path):
    table = file(shop.read_text().replace("small", "large", 7))
    rows = nearkin("predict", kinds, table).rows
    truth, said = ([row[name] for row in rows] for name in ("kind", "prediction"))
    report = nearkin("evaluate", kinds, table, "--json").json
    assert report["rows_in_training"] == 60
    assert report["score"]["value"] == pytest.approx(53 / 60)
    assert report["scores"]["f1_macro"] == pytest.approx(
        metrics.f1_score(truth, said, average="macro")
    )
    assert report["confusion"]["counts"] == metrics.confusion_matrix(truth, said).tolist()
    assert report["classes"]["small"]["precision"] == pytest.approx(23 / 30)

    nearkin("predict", prices, shop, "-o", tmp_path / "out.parquet")
    out = read_table(tmp_path / "out.parquet")
    scores = nearkin("evaluate", prices, shop, "--json").json["scores"]
    assert scores["r2"] == pytest.approx(metrics.r2_score(out["price"], out["prediction"]))
    assert scores["mae"] == pytest.approx((out["price"] - out["prediction"]).abs().mean())


def test_labels_that_the_model_never_saw_are_named(nearkin, kinds, shop, file):
    text = shop.read_text().replace("small", "tiny", 3).replace("large", "large.")
    run = nearkin("evaluate", kinds, file(text), "--json")
    assert run.json["unseen_labels"] == {"tiny": 3}
    assert run.json["score"]["value"] == pytest.approx(57 / 60)
    assert 'never saw "tiny"' in run.err
    assert '"large." as "large"' in run.err
    assert "True \\ predicted" in nearkin("evaluate", kinds, file(text)).out


def test_explain_weighs_up_to_the_prediction(nearkin, kinds, prices, shop):
    why = nearkin("explain", prices, shop, "--row", 8, "--json").json
    total = np.sum([row["weight"] * row["label"] for row in why["neighbors"]])
    predicted = float(nearkin("predict", prices, shop).rows[7]["prediction"])
    assert [total, why["prediction"]] == pytest.approx([predicted, predicted])
    assert "007" in nearkin("explain", kinds, shop, "--row", 8).out
    assert "from 1 to 60" in nearkin("explain", kinds, shop, "--row", 61).err


def test_a_model_remembers_the_number_that_means_a_gap(nearkin, file, tmp_path):
    rows = "".join(f"{n if n % 5 else -200},00;{n}\n" for n in range(40))
    model = tmp_path / "m.nearkin"
    assert nearkin("fit", file("x;y\n" + rows), "--missing", -200, "-o", model).status == 0
    assert np.isnan(load(model).model_.values).sum() == 8
    run = nearkin("predict", model, file("x,note\n,a\n-200,b\n-200.0,c\n-20,d\n"))
    gap, *marked, number = answers(run)
    assert marked == [gap, gap] != [number, number]
    assert load(model).predict([[-200]]) == load(model).predict([[None]])
