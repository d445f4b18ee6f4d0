"""`nearkin explore` as a process of its own, used through a real browser."""

import http.client
from urllib.parse import urlsplit

import numpy as np
import polars as pl
import pytest

import browser
from naive import search
from nearkin import read_table
from nearkin.explorer.server import listen

ACROSS, UP, SETOSA = "<img src=x onerror=alert(1)>", "Ширина $$\\oops{$$", "<b>$$set$$</b>"
IRIS = read_table("example:iris")
X = IRIS[:, 2:4].to_numpy()


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    path = tmp_path_factory.mktemp("explore") / "flowers.csv"
    kinds = IRIS["species"].replace("setosa", SETOSA)
    pl.DataFrame({ACROSS: X[:, 0], UP: X[:, 1], "<i>kind</i>": kinds}).write_csv(path)
    with browser.explorer(path) as address:
        yield address


@pytest.mark.skipif(not browser.CHROMIUM, reason="needs chromium on PATH")
def test_a_visitor_slides_drags_and_adds_a_point(address):
    with browser.visit(address) as visitor:

        def class_at(x, y):
            left, bottom, width, height = (
                visitor.data("regions", n)[0] for n in ("x", "y", "dw", "dh")
            )
            return visitor.run(
                """(([across, up], [image]) => {
                    const side = image.shape[0]
                    return image[Math.floor(up * side) * side + Math.floor(across * side)] % 3
                })(argument, model('regions').data.image)""",
                [(x - left) / width, (y - bottom) / height],
            )

        visitor.choose("Scale", "none")
        visitor.drag((5, 0.5), (3.85, 1.75))
        star = visitor.data("star", "x") + visitor.data("star", "y")
        assert star == pytest.approx([3.85, 1.75], abs=0.02)
        neighbours = np.column_stack([visitor.data("neighbours", name) for name in "xy"])
        assert (neighbours[:5] == X[search.nearest(X, [star], 5)[1][0]]).all()

        visitor.slide("k", -4)
        assert visitor.data("answer", "text") == ["Vote: versicolor"]
        assert class_at(*star) == 1
        visitor.click(3.9, 1.7)
        assert len(visitor.data("dots", "x")) == 151
        assert visitor.data("answer", "text") == [f"Vote: {SETOSA}"]
        assert class_at(*star) == 0

        visitor.slide("k", 4)
        assert visitor.data("shares", "share") == pytest.approx([0.2, 0.8, 0])
        assert class_at(*star) == 1
        assert visitor.data("current", "x") == [5]

        visitor.page.get_by_role("checkbox").click()
        visitor.click(3.9, 1.7)
        assert len(visitor.data("dots", "x")) == 150
        assert visitor.data("cell_edges", "x")

        assert visitor.page.get_by_text("Nearest neighbours: <i>kind</i>").count() == 1
        assert visitor.page.locator("img, i, mjx-container").count() == 0
        assert not visitor.errors
        assert all(url.startswith((address, "blob:", "data:")) for url in visitor.urls)


def test_other_origins_and_host_names_are_refused(address):
    own = urlsplit(address)

    def status(path, **headers):
        connection = http.client.HTTPConnection(own.hostname, own.port)
        connection.request("GET", path, headers=headers)
        found = connection.getresponse().status
        connection.close()
        return found

    script, upgrade = (
        "/static/js/bokeh-api.min.js",
        {"Connection": "Upgrade", "Upgrade": "websocket"},
    )
    assert status(script) == status(script, Host=f"localhost:{own.port}") == 200
    assert status("/ws", Origin=f"http://{own.netloc}", **upgrade) != 404
    for origin in "http://other.test", f"http://127.0.0.1:{own.port + 1}", "null":
        assert status("/ws", Origin=origin, **upgrade) == 404
        assert status("/autoload.js", Origin=origin) == 404
    assert status("/", Host=f"other.test:{own.port}") == 404


def test_it_listens_on_loopback_only():
    with listen(0) as listener:
        assert listener.getsockname()[0] == "127.0.0.1"
