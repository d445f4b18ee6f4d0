"""The live explorer: one Bokeh page, served on loopback or shown in a notebook through Panel.

The page keeps one request in flight (`wire.js`), so changes made meanwhile merge and none queue.
A `Session` answers with what has changed, in draft if the whole would take long. While the user
pauses, the page asks for the rest, a short step at a time. No thread or timer runs in Python.
"""

from nearkin.explorer.explorer import Explorer, explore

__all__ = ["Explorer", "explore"]
