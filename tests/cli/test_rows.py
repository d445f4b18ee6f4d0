"""The commands that list a table's own rows: neighbors and audit."""

import numpy as np
from scipy.spatial.distance import cdist


def test_neighbors_are_those_of_a_direct_computation(nearkin, file):
    points = np.random.default_rng(0).integers(5, size=(30, 3))
    table = file("\n".join(",".join(map(str, point)) for point in points))
    rows = nearkin("neighbors", table, "--k", 4, "--p", 1, "--scale", "none", "--no-target").rows
    distances = cdist(points, points, "cityblock") + np.diag(np.full(30, np.inf))
    nearest = distances.argsort(kind="stable")[:, :4]
    assert [int(row["neighbor"]) - 1 for row in rows] == nearest.ravel().tolist()
    assert [float(row["distance"]) for row in rows] == np.sort(distances)[:, :4].ravel().tolist()


def test_neighbors_of_queries_have_names_and_targets(nearkin, file):
    table = file("name,x,y,kind\nA1,0,1,a\nB1,3,1,b\nC1,9,1,c\n")
    queries = file("Y,X,name\n5,6.5,home\n", "queries.csv")
    flags = "--k", 1, "--scale", "none", "--id", "name", "--json"
    assert nearkin("neighbors", table, queries, *flags).json["neighbors"] == [
        {"row": 1, "rank": 1, "neighbor": 3, "distance": (2.5**2 + 4**2) ** 0.5}
        | {"row_id": "home", "neighbor_id": "C1", "neighbor_target": "c"}
    ]


def test_audit_finds_a_wrong_label_by_its_row(nearkin, shop, file):
    table = file(shop.read_text().replace("small", "large", 1))
    assert nearkin("audit", table, "--json").json["mislabelled"][0]["row"] == 1
    assert "000" in nearkin("audit", table, "--id", "code").out


def test_too_many_neighbors_names_the_flag(nearkin, shop):
    run = nearkin("neighbors", shop, "--k", 60)
    assert run.status == 1
    assert "59 rows besides each row itself. Lower --k." in run.err
