"""Draws the pictures that the README and the docs show: python docs/images/make.py"""

import io
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image

import nearkin

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "tests"))

import browser  # noqa: E402


def grid() -> bytes:
    plt.switch_backend("agg")
    wine = nearkin.read_table("example:wine")
    figure = nearkin.plots.decision_grid(
        wine[:, :-1], wine[:, -1], p=[1, 2, np.inf], scale="standard", grid_resolution=400
    )
    figure.savefig(png := io.BytesIO(), dpi=110)
    return png.getvalue()


def explorer() -> bytes:
    with browser.explorer("example:iris") as address, browser.visit(address) as visitor:
        visitor.page.get_by_role("checkbox").click()
        visitor.drag((4, 1.3), (3.75, 1.95))
        visitor.slide("k", 4)
        visitor.page.evaluate("document.activeElement.blur()")
        return visitor.page.screenshot(clip={"x": 0, "y": 0, "width": 1030, "height": 825})


for draw in grid, explorer:
    picture = Image.open(io.BytesIO(draw())).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE).save(
        HERE / f"{draw.__name__}.png", optimize=True
    )
