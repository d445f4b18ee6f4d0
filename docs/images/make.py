"""Draws the pictures that the README and the docs show: python docs/images/make.py"""

import io
import sys
from pathlib import Path

import matplotlib.pyplot as plt
from PIL import Image

import nearkin

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "tests"))

import browser  # noqa: E402


def grid() -> bytes:
    plt.switch_backend("agg")
    wine = nearkin.read_table("example:wine")
    figure = nearkin.plots.decision_grid(
        wine[:, :-1],
        wine[:, -1],
        n_neighbors=[1, 5, 25],
        p=[1, 2],
        features=["alcohol", "flavanoids"],
        scale="standard",
        grid_resolution=500,
    )
    figure.savefig(png := io.BytesIO(), dpi=140)
    return png.getvalue()


def explorer() -> bytes:
    with browser.explorer("example:wine") as address, browser.visit(address) as visitor:
        visitor.choose("Across", "alcohol")
        visitor.choose("Up", "flavanoids")
        visitor.slide("k", 10)
        visitor.slide("p", -2)
        visitor.drag((13, 3), (13.3, 1.9))
        visitor.page.mouse.click(900, 20)  # takes the focus ring off the map
        return visitor.page.screenshot(clip={"x": 0, "y": 0, "width": 1030, "height": 825})


for draw in grid, explorer:
    picture = Image.open(io.BytesIO(draw())).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE).save(
        HERE / f"{draw.__name__}.png", optimize=True
    )
