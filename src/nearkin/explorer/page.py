"""The page: its controls and charts, wired to a session."""

import json
from collections.abc import Iterator
from importlib.resources import files
from time import perf_counter
from typing import Any

from bokeh import models
from bokeh.document import Document
from bokeh.layouts import column, row

from nearkin.errors import InputError
from nearkin.explorer.charts import CurveChart, VoteChart
from nearkin.explorer.controls import Controls
from nearkin.explorer.map import MapChart
from nearkin.explorer.session import Click, Session, Settings
from nearkin.plots.palette import INK, MUTED
from nearkin.plots.rows import Rows
from nearkin.plots.text import short

_FIRST_SECONDS = 0.3  # spent on refining before the page is shown
_EVENTS = "pan tap doubletap press pressup mousemove mouseenter rangesupdate"
_HINT = "Drag to move the star. Click to add a row, or on a dot to remove it. Scroll to zoom."


class Page:
    """`root` is what a browser or a notebook shows."""

    def __init__(self, session: Session, settings: Settings) -> None:
        table, self._session = session.table, session
        self._controls = controls = Controls(table, settings)
        self._map, self._vote, self._curve = MapChart(table), VoteChart(table), CurveChart(table)
        self._first = settings
        self._notes = _text("", MUTED, "12px", name="notes")
        self.root = column(
            _text(f"Nearest neighbours: {short(table.target or 'target')}", INK, "20px"),
            _text(_HINT, MUTED, "13px"),
            *controls.lines,
            row(self._map.plot, column(self._vote.plot, self._curve.plot), spacing=12),
            self._notes,
            styles={"background": "white", "color": INK, "padding": "12px 20px"},
        )
        # Two models that are never drawn carry the requests and their replies, as tags.
        self._request, self._reply = models.Spacer(name="request"), models.Spacer(name="reply")
        self._wire = self._wired()
        self._request.on_change("tags", lambda attr, old, new: self._answer(json.loads(new[0])))

        self._change(settings, [])
        deadline = perf_counter() + _FIRST_SECONDS
        while not session.is_finished and perf_counter() < deadline:
            self._draw(session.refine())
        self._reply.tags = [0, session.is_finished]

    def fill(self, document: Document) -> None:
        document.title = "nearkin explorer"
        document.add_root(self.root)
        document.js_on_event("document_ready", self._wire)

    def _wired(self) -> models.CustomJS:
        controls, plot = self._controls, self._map.plot
        parts = {"controls": controls.widgets, "brush": controls.brush, "star": self._map.star}
        wire = models.CustomJS(
            code=files(__package__).joinpath("wire.js").read_text(encoding="utf-8"),
            args={**parts, "plot": plot, "request": self._request, "reply": self._reply},
            module=True,
        )
        for widget in controls.widgets.values():
            widget.js_on_change("active" if isinstance(widget, models.Checkbox) else "value", wire)
        for event in _EVENTS.split():
            plot.js_on_event(event, wire)
        controls.restore.js_on_click(wire)
        self._reply.js_on_change("tags", wire)
        return wire

    def _answer(self, request: dict[str, Any]) -> None:
        try:
            if request["settings"] is None:
                self._draw(self._session.refine())
            else:
                clicks = [Click(*click) for click in request["clicks"]]
                self._change(self._controls.read(request["settings"]), clicks)
        except InputError as error:
            self._notes.text = str(error)
        finally:  # The page sends nothing more until it has a reply.
            self._reply.tags = [request["serial"], self._session.is_finished]

    def _change(self, settings: Settings, clicks: list[Click]) -> None:
        self._settings = settings
        self._draw(self._session.change(settings, clicks))

    def _draw(self, parts: dict[str, Any]) -> None:
        rows = self._session.rows
        self._map.draw(rows, parts)
        if "query" in parts:
            self._vote.draw(rows, parts["query"].verdict)
        if "dots" in parts:
            self._n_dots = len(parts["dots"])
        self._notes.text = ". ".join(self._remarks(rows)) + "."
        self._curve.draw(parts.get("curve"), min(self._settings.k, len(rows)))

    def _remarks(self, rows: Rows) -> Iterator[str]:
        sample = f" vote, {self._n_dots:,} are drawn" if self._n_dots < len(rows) else ""
        yield f"{len(rows):,} rows{sample}"
        yield from rows.notes
        if len(self._session.table.columns) > 2 and self._settings[:2] == self._first[:2]:
            yield "These are the two columns with most mutual information"
        if self._settings.cells and not rows.has_cells:
            yield "Voronoi cells take two columns of numbers or dates"


def _text(text: str, colour: str, size: str, name: str | None = None) -> models.Div:
    styles = {"color": colour, "font-size": size}
    return models.Div(
        text=text, render_as_text=True, disable_math=True, styles=styles, margin=(2, 5), name=name
    )
