"""The sliders, menus and switches."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from bokeh import models
from bokeh.layouts import row

from nearkin.auto import SCALES
from nearkin.explorer.session import ORDERS, Settings
from nearkin.explorer.steps import MOST_K
from nearkin.plots.palette import MUTED
from nearkin.plots.rows import Rows
from nearkin.plots.text import short
from nearkin.voting import TIE_BREAKS, TIES, WEIGHTINGS

_ORDER_NAMES = {1: "1 (Manhattan)", 2: "2 (Euclidean)", np.inf: "∞ (Chebyshev)"}
_CHOICES: dict[str, tuple[str, Sequence[str | None]]] = {
    "weights": ("Weights", list(WEIGHTINGS)),
    "scale": ("Scale", SCALES),
    "ties": ("Tied rows", TIES),
    "tie_break": ("Tied classes", list(TIE_BREAKS)),
}


class Controls:
    """A widget for each setting. A menu's value is a position, so no name travels back."""

    def __init__(self, table: Rows, settings: Settings) -> None:
        names, target = [column.name for column in table.columns], table.target or "target"
        orders = [_ORDER_NAMES.get(p, str(p)) for p in ORDERS]
        self.widgets: dict[str, models.Widget] = {
            "x": _menu("Across", names, settings.x, 170),
            "y": _menu("Up", names if table.classes else [*names, target], settings.y, 170),
            "k": _slider("k", ["0 (all rows, softmax)"], min(MOST_K, len(table)), settings.k),
            "p": _slider("p", orders, len(orders) - 1, ORDERS.index(settings.p)),
            "cells": models.Checkbox(label="Voronoi cells (p = 2)", margin=(31, 10, 0, 10)),
        }
        for name, (title, choices) in _CHOICES.items():
            labels = [choice or "none" for choice in choices]
            self.widgets[name] = _menu(title, labels, choices.index(getattr(settings, name)), 124)
        for name, widget in self.widgets.items():
            widget.name = name
        self.widgets["tie_break"].visible = bool(table.classes)

        self.brush: models.Widget
        if table.classes:
            self.brush = _menu("A click adds", table.classes, 0, 150)
        else:
            self.brush = models.NumericInput(
                title="A click adds the value", value=table.truth.max(), mode="float", width=150
            )
        self.brush.name = "brush"
        self.restore = models.Button(label="Reset", name="restore", align="end", width=80)
        widgets = list(self.widgets.values())
        self.lines = row(widgets[:4]), row(*widgets[5:], self.brush, self.restore, widgets[4])

    @staticmethod
    def read(values: dict[str, Any]) -> Settings:
        """The settings that the page has sent."""
        values = values | {name: int(values[name]) for name in ("x", "y", "k")}
        values |= {name: choices[int(values[name])] for name, (_, choices) in _CHOICES.items()}
        values["p"] = ORDERS[int(values["p"])]
        return Settings(**values)


def _menu(title: str, labels: Iterable[str], chosen: int, width: int) -> models.Select:
    options: list[Any] = [(str(place), short(label)) for place, label in enumerate(labels)]
    return models.Select(title=title, options=options, value=str(chosen), width=width)


def _slider(title: str, labels: list[str], end: int, value: int) -> models.Slider:
    """A slider over positions, of which the first ones are shown by their labels."""
    words = models.CustomJSTickFormatter(
        args={"labels": labels}, code="return labels[tick] ?? `${tick}`"
    )
    return models.Slider(
        title=title,
        start=0,
        end=end,
        step=1,
        value=value,
        format=words,
        width=292,
        margin=(10, 12),
        bar_color=MUTED,
    )
