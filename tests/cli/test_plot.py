import socket
import sys

import pytest

from nearkin.plots import canvas


@pytest.fixture
def drawn(monkeypatch):
    """The figures that have been saved."""
    figures, close = [], canvas.plt.close
    monkeypatch.setattr(canvas.plt, "close", lambda figure: (figures.append(figure), close(figure)))
    return figures


@pytest.mark.parametrize(
    ("arguments", "name", "start", "title"),
    [
        (["classes"], "a.png", b"\x89PNG", "60 rows in 2 classes of kind"),
        (["features"], "a.SVG", b"<?xml", "Mutual information with kind, in nats"),
        (["voronoi", "--scale", "none"], "a.pdf", b"%PDF", "Voronoi cells"),
        (
            ["regions", "--k", "3", "--p", "1", "--features", "size,day"],
            "a.png",
            b"\x89PNG",
            "k = 3, p = 1, standard scale: test accuracy 100.0%",
        ),
        (
            ["regions", "--target", "price", "--features", "size", "--no-holdout"],
            "a.svg",
            b"<?xml",
            "k = 5, p = 2, standard scale",
        ),
    ],
)
def test_each_kind_and_format(nearkin, shop, tmp_path, drawn, arguments, name, start, title):
    run = nearkin("plot", arguments[0], shop, *arguments[1:], "-o", tmp_path / name)
    assert run.status == 0, run.err
    assert (tmp_path / name).read_bytes().startswith(start)
    assert drawn[0].axes[0].get_title() == title


def test_lists_make_a_grid(nearkin, shop, tmp_path, drawn):
    nearkin("plot", "regions", shop, "--k", "0,3", "--p", "inf", "-o", tmp_path / "a.svg")
    titles = [ax.get_title().splitlines()[0] for ax in drawn[0].axes]
    assert titles == ["k = 0 (all rows), p = ∞", "k = 3, p = ∞"]


def test_two_rows_are_enough_for_regions(nearkin, tmp_path, drawn):
    (tmp_path / "two.csv").write_text("a,b,kind\n0,0,x\n1,1,z\n")
    assert nearkin("plot", "regions", tmp_path / "two.csv", "-o", tmp_path / "a.svg").status == 0
    assert drawn[0].axes[0].get_title() == "k = 2, p = 2, standard scale"


def test_tune_draws_the_scores_that_it_reports(nearkin, tmp_path, drawn):
    arguments = "example:wine", "--k", "1:6", "--p", "1", "--json", "--plot", tmp_path / "k.svg"
    results = nearkin("tune", *arguments).json["results"]
    line = drawn[0].axes[0].lines[0]
    assert line.get_xydata().tolist() == [[each["k"], each["score"]] for each in results]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["classes", "-o", "a.gif"], 1, ".png, .svg or .pdf"),
        (["classes", "-o", "nowhere/a.png"], 1, "no folder"),
        (["classes", "--target", "price", "-o", "a.png"], 1, "--task classification"),
        (["voronoi", "--features", "size,region", "-o", "a.png"], 1, "numbers or dates"),
        (["regions", "--k", "1:40", "--p", "1:5", "-o", "a.png"], 1, "200 panels"),
        (["regions", "--k", "41", "-o", "a.png"], 1, "--k 41 is more than the 40 training rows"),
        (["pie", "-o", "a.png"], 2, "pie"),
    ],
)
def test_refusals_write_nothing(nearkin, shop, tmp_path, monkeypatch, arguments, status, message):
    monkeypatch.chdir(tmp_path)
    run = nearkin("plot", arguments[0], shop, *arguments[1:])
    assert run.status == status
    assert message in run.err
    assert not list(tmp_path.iterdir())


def test_a_busy_port_gets_a_plain_message(nearkin):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        run = nearkin("explore", "example:iris", "--port", port, "--no-browser")
    assert run.status == 1
    assert run.err.startswith(f"Cannot listen on port {port}: address already in use.")


def test_a_missing_extra_gets_the_install_command(nearkin, monkeypatch):
    monkeypatch.setitem(sys.modules, "bokeh", None)
    run = nearkin("explore", "example:iris", "--no-browser")
    assert run.status == 1
    assert 'pip install ".[explore]"' in run.err
