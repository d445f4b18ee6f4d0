"""What a picture should show, one place at a time."""

import numpy as np

from naive import search, voting


def area(polygon):
    x, y = (polygon - polygon[0]).T
    return (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2


def voronoi_cell(points, row, corners):
    """The window, cut by the bisector with every other point in turn."""
    polygon = list(corners - points[row])
    for rival in points - points[row]:
        past = [(corner - rival / 2) @ rival for corner in polygon]
        cut = []
        for at, corner in enumerate(polygon):
            after = (at + 1) % len(polygon)
            if past[at] <= 0:
                cut.append(corner)
            if past[at] * past[after] < 0:
                cut.append(corner + (polygon[after] - corner) * past[at] / (past[at] - past[after]))
        polygon = cut
    return np.array(polygon).reshape(-1, 2) + points[row]


def pixels(extent, width, height):
    """The centre of each pixel, line by line from the bottom."""
    left, right, bottom, top = extent
    xs = np.linspace(left, right, 2 * width + 1)[1::2]
    ys = np.linspace(bottom, top, 2 * height + 1)[1::2]
    return np.array([(x, y) for y in ys for x in xs])


def predict(X, y, Q, rule, p=2, units=1):
    """Class numbers if `y` holds whole numbers, and otherwise means."""
    lines, ones = search.distances(X / units, Q / units, p=p), np.ones(len(X))
    if y.dtype.kind == "f":
        return np.array([voting.shares(line, rule, X.shape[1], ones) @ y for line in lines])
    return np.array(
        [voting.classify(line, y, y.max() + 1, rule, X.shape[1], ones)[0][0] for line in lines]
    )
