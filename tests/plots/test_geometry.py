import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from naive import search
from naive.pictures import area, voronoi_cell
from nearkin.plots.geometry import Window, unit_ball, voronoi_cells

RNG = np.random.default_rng(8)
TURNS = np.linspace(0, 2 * np.pi, 40, endpoint=False)


@pytest.mark.parametrize(
    ("points", "window", "areas"),
    [
        ([[0, 0], [2, 0], [6, 0], [8, 0]], (-1, 9, -1, 1), [4, 6, 6, 4]),
        ([[0, 0], [2, 0]], (-1, 3, -1, 1), [4, 4]),
        ([[0, 0], [2, 0], [0, 2], [2, 2], [2, 2]], (-1, 3, -1, 3), [4, 4, 4, 4]),
        ([[5, 5], [5, 5]], (4, 6, 4, 7), [6]),
        ([[0, 0], [2, 0], [90, 0]], (-1, 3, -1, 1), [4, 4]),
    ],
    ids=["collinear", "two", "duplicates", "one", "outside"],
)
def test_cells_have_the_areas_worked_out_by_hand(points, window, areas):
    cells = voronoi_cells(np.array(points, float), Window(*window))
    assert cells.rows.tolist() == list(range(len(areas)))
    assert list(map(area, cells.polygons())) == pytest.approx(areas)


def check_against_every_bisector(points, rtol=1e-9):
    window = Window.around(points)
    cells = voronoi_cells(points, window)
    assert cells.rows.tolist() == sorted(np.unique(points, axis=0, return_index=True)[1])
    expected = [area(voronoi_cell(points, row, window.corners)) for row in cells.rows]
    np.testing.assert_allclose(list(map(area, cells.polygons())), expected, rtol=rtol)
    assert sum(expected) == pytest.approx(area(window.corners), rel=rtol)


@pytest.mark.parametrize(
    "points",
    [
        RNG.normal(size=(80, 2)),
        RNG.uniform(size=(60, 2)) + np.array([5e5, 6e6]),
        RNG.uniform(size=(40, 2)) * [1e5, 1e-2],
        RNG.uniform(size=(20, 2)) * 1e-60,
        np.vstack([[0, 0], np.column_stack([np.cos(TURNS), np.sin(TURNS)])]),
        np.linspace([0.1, 0.7], [3.3, 2.9], 30),
        np.vstack([RNG.normal(size=(30, 2)) * 1e-4, RNG.normal(size=(10, 2))]),
    ],
    ids=["normal", "far from the origin", "thin", "tiny", "wheel", "slanted line", "cluster"],
)
def test_cells_are_those_of_cutting_by_every_bisector(points):
    check_against_every_bisector(points, rtol=1e-6)


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1, max_size=25))
def test_cells_on_a_lattice_full_of_ties(points):
    check_against_every_bisector(np.array(points) * 0.1)


def test_chosen_cells_are_bounded_by_all_points():
    points = RNG.normal(size=(300, 2))
    window = Window.around(points)
    whole, some = voronoi_cells(points, window), voronoi_cells(points, window, np.array([7, 99]))
    assert some.rows.tolist() == [7, 99]
    assert [*map(area, some.polygons())] == pytest.approx(
        [area(whole.polygons()[r]) for r in (7, 99)]
    )


@pytest.mark.parametrize(
    ("p", "size"), [(0.5, 2 / 3), (1, 2), (2, np.pi), (4, 3.7081), (np.inf, 4)]
)
def test_the_ball_lies_at_distance_one_and_has_the_known_area(p, size):
    ball = unit_ball(p)
    np.testing.assert_allclose(search.distances(ball, [[0, 0]], p=p), 1)
    assert area(ball) == pytest.approx(size, rel=2e-3)
