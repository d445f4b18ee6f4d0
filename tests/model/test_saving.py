import hashlib
import io
import json
import subprocess
import sys
import zipfile
from contextlib import suppress
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import nearkin
from nearkin import AutoKNNClassifier, InputError
from nearkin.auto import Options, fit_model
from nearkin.model.saving import FORMAT_VERSION, save_model

FIXTURES = Path(__file__).with_name("fixtures")
SMALL = FIXTURES / f"format-{FORMAT_VERSION}-numbers.nearkin"
QUICK = {"n_neighbors": 3, "p": 2, "scale": "standard", "feature_weights": None}
POINTS = np.random.default_rng(0).normal(size=(12, 2))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "m.nearkin"


def members(source=SMALL):
    with zipfile.ZipFile(source) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_sealed(path, contents):
    """Pack members as docs/model-format.md says, so that the checksum holds."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.comment = bytes(64)
        for name, content in contents.items():
            archive.writestr(name, content)
    body = packed.getvalue()[:-64]
    path.write_bytes(body + hashlib.sha256(body).hexdigest().encode())


def write_edited(path, place, value, source=SMALL):
    contents = members(source)
    part = manifest = json.loads(contents["model.json"])
    for step in place[:-1]:
        part = part[step]
    part[place[-1]] = value
    write_sealed(path, contents | {"model.json": json.dumps(manifest)})


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


@pytest.mark.parametrize("kind", ["classes", "numbers"])
@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_format_still_opens_and_answers_as_it_did(version, kind):
    model = nearkin.load(FIXTURES / f"format-{version}-{kind}.nearkin")
    expected = json.loads((FIXTURES / f"format-{version}-{kind}.json").read_bytes())
    queries = expected.pop("queries")
    assert [each.neighbors.ids[0] for each in model.explain(queries)] == expected.pop("heaviest")
    if kind == "classes":
        assert list(map(sorted, model.predict_set(queries))) == expected.pop("predict_set")
        assert model.predict(queries).tolist() == expected.pop("predict")
    for method, answers in expected.items():
        np.testing.assert_allclose(getattr(model, method)(queries), answers, rtol=1e-6)


def test_a_loaded_model_does_all_that_the_estimator_did(classifier, regressor, new_fruit, path):
    rows, prices, grades = (part[:50] for part in new_fruit)
    for model, y, own in (
        (classifier, grades, ["predict_proba", "predict_set"]),
        (regressor, prices, ["predict_interval"]),
    ):
        model.save(path)
        loaded = nearkin.load(path)
        for method in "predict", "unfamiliar", *own:
            np.testing.assert_array_equal(
                getattr(loaded, method)(rows), getattr(model, method)(rows)
            )
        assert loaded.explain(rows[0])[0].to_dict() == model.explain(rows[0])[0].to_dict()
        assert loaded.score(rows, y) == pytest.approx(model.score(rows, y))
        assert loaded.model_.score == model.model_.score
        np.testing.assert_allclose(loaded.feature_importances_, model.feature_importances_)
        first = path.read_bytes()
        loaded.save(path)
        assert path.read_bytes() == first


def test_fitting_again_gives_the_same_bytes(fruit, path):
    saved = []
    for _ in range(2):
        AutoKNNClassifier().fit(fruit[0][:200], fruit[2][:200]).save(path)
        saved.append(path.read_bytes())
    assert saved[0] == saved[1]


@pytest.mark.parametrize(
    "labels",
    [
        np.array([True, False]),
        np.array([7, 200], np.uint8),
        np.array([-1, 2**62 + 1]),
        np.array([1.0, 2.0], np.float32),
        np.array(["007", "7"]),
        np.array(["inf", "żółw"], object),
    ],
    ids=lambda labels: labels.dtype.name,
)
def test_labels_keep_their_type(labels, path):
    model = AutoKNNClassifier(**QUICK).fit(POINTS, np.tile(labels, 6))
    model.save(path)
    predictions = nearkin.load(path).predict(POINTS)
    np.testing.assert_array_equal(predictions, model.predict(POINTS), strict=True)
    assert predictions.dtype == labels.dtype


@pytest.mark.parametrize("ids", [list(range(2**60, 2**60 + 12)), [f"00{n}" for n in range(12)]])
def test_ids_keep_their_type_and_unused_columns_are_not_stored(ids, path):
    table = pl.DataFrame(POINTS).with_columns(note=pl.lit("private"))
    target, options = pl.Series("y", POINTS[:, 0]), Options(n_neighbors="all", p=np.inf)
    save_model(fit_model(table, target, options, ids=pl.Series(ids)), path)
    assert nearkin.load(path).model_.ids == tuple(ids)
    assert b"private" not in path.read_bytes()


def test_a_function_is_not_saved_and_the_old_file_stays(path):
    path.write_text("old")
    model = AutoKNNClassifier(weights=np.ones_like, **QUICK).fit(POINTS, [0, 1] * 6)
    with pytest.raises(InputError, match="has no code"):
        model.save(path)
    assert path.read_text() == "old"


@pytest.mark.parametrize("labels", [[b"one", b"two"], [date(2020, 1, 1), date(2021, 1, 1)]])
def test_labels_that_a_file_cannot_hold_are_predicted_but_not_saved(labels, path):
    model = AutoKNNClassifier(weights="distance", **QUICK).fit(POINTS, labels * 6)
    assert model.predict(POINTS).tolist() == labels * 6
    with pytest.raises(InputError, match="labels that are text or numbers"):
        model.save(path)


def test_loading_and_predicting_import_no_heavy_library():
    program = (
        "import sys, nearkin\n"
        "nearkin.load(sys.argv[1]).explain({'size': 2, 'colour': 'red', 'picked': None})\n"
        "print({'sklearn', 'pandas', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program, SMALL]).strip() == b"set()"


def test_any_cut_or_changed_byte_is_refused(path):
    whole = SMALL.read_bytes()
    for at in [*range(60), *range(60, len(whole), 211), *range(len(whole) - 300, len(whole))]:
        for content in whole[:at], whole[:at] + bytes([whole[at] ^ 0x21]) + whole[at + 1 :]:
            path.write_bytes(content)
            with pytest.raises(InputError, match=r"is damaged|not a nearkin model"):
                nearkin.load(path)


def test_other_files_are_named_for_what_they_are(path):
    with pytest.raises(InputError, match="Cannot read the model"):
        nearkin.load(path)
    for write in lambda: path.write_text("a,b\n1,2\n"), lambda: write_sealed(path, {"a": "b"}):
        write()
        with pytest.raises(InputError, match="not a nearkin model"):
            nearkin.load(path)
    write_edited(path, ["version"], FORMAT_VERSION + 1)
    with pytest.raises(InputError, match=r"newer .* Upgrade nearkin"):
        nearkin.load(path)


def test_a_file_too_large_for_the_machine_is_refused_unread(monkeypatch):
    monkeypatch.setattr("nearkin.tables.limits._physical_memory", lambda: 1000)
    with pytest.raises(InputError, match="the limit is"):
        nearkin.load(SMALL)


@pytest.mark.parametrize(
    "change",
    [
        lambda pool: npy(pool.astype(object)),
        lambda pool: npy(pool)[:-8],
        lambda pool: npy(pool[:-1]),
        lambda pool: npy(pool + 1000),
        lambda pool: npy(pool - 1000),
    ],
)
def test_arrays_are_checked_even_under_a_valid_checksum(change, path):
    contents = members()
    pool = np.load(io.BytesIO(contents["int64.npy"]))
    write_sealed(path, contents | {"int64.npy": change(pool)})
    with pytest.raises(InputError, match="is damaged"):
        nearkin.load(path)


def places(part, place):
    yield place
    if isinstance(part, dict | list):
        for step in part if isinstance(part, dict) else range(min(2, len(part))):
            yield from places(part[step], [*place, step])


@pytest.mark.parametrize("kind", ["classes", "numbers"])
def test_any_wrong_field_is_refused_or_harmless(kind, path):
    source = FIXTURES / f"format-{FORMAT_VERSION}-{kind}.nearkin"
    model = json.loads(members(source)["model.json"])["model"]
    wrong, refused = [None, -1, 0, 10**30, "nan", "x", []], 0
    for number, place in enumerate(places(model, ["model"])):
        for value in (wrong * 2)[number % 7 :][:2]:
            write_edited(path, place, value, source)
            refused += 1
            with suppress(InputError):
                (answer,) = nearkin.load(path).explain([[2.0, "red", None]])
                refused -= 1
                assert answer.neighbors.weights.sum() == pytest.approx(1), (place, value)
    assert refused > 100
