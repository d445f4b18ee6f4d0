"""Colours that stay apart for colour-blind eyes, in Matplotlib and the explorer alike."""

import colorsys

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_rgb

from nearkin.arrays import Array, FloatArray

INK, MUTED, FAINT, GOLD = "#22262b", "#666d76", "#dfe3e8", "#ffd43b"
# Okabe and Ito's colours, then some of Paul Tol's.
_CLASSES = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#332288", "#f0e442", "#882255", "#999999", "#117733", "#222222"),
)
MOST_TOLD_BY_COLOUR = 8
PALE, RIM = 0.24, 0.7  # how much of a class's colour its region has, inside and at the edge
_FEWEST_RIMMED = 140  # pixels a side; a rim of larger ones would be a band
BLUE, ORANGE = _CLASSES[:2]


def class_colours(count: int) -> FloatArray:
    """Red, green and blue for each class. Past twelve, no palette is safe: these only differ."""
    more = (
        colorsys.hls_to_rgb(number * 0.618034 % 1, (0.35, 0.5, 0.65)[number % 3], 0.55)
        for number in range(count - len(_CLASSES))
    )
    return np.array([*map(to_rgb, _CLASSES[:count]), *more])


def number_colours() -> FloatArray:
    """Colours for numbers, from low to high, light enough to draw on in ink."""
    return tinted(colormaps["viridis"](np.arange(256))[:, :3], 0.66)


def tinted(colours: FloatArray, strength: float) -> FloatArray:
    """The colours mixed with white."""
    return 1 - strength * (1 - colours)


def region_colours(n_classes: int) -> FloatArray:
    """A pale colour for the inside of each class's region, then a stronger one for each rim."""
    colours = class_colours(n_classes)
    return np.vstack([tinted(colours, PALE), tinted(colours, RIM)])


def rimmed(winners: Array, n_classes: int) -> Array:
    """An image of classes as positions in `region_colours`."""
    image = winners.astype(np.min_scalar_type(2 * n_classes))
    if len(image) < _FEWEST_RIMMED:
        return image
    rim = np.zeros(image.shape, bool)
    for classes, marks in (image, rim), (image.T, rim.T):
        differs = classes[1:] != classes[:-1]
        marks[1:] |= differs
        marks[:-1] |= differs
    image[rim] += n_classes
    return image
