import pytest

from nearkin.search import planning


@pytest.fixture(params=["tree", "scan"], scope="module")
def finder(request):
    """Run a test with each finder, whatever the planner would choose."""
    with pytest.MonkeyPatch.context() as patch:
        tree = request.param == "tree"
        patch.setattr(planning, "prefers_tree", lambda _, __, gauge: tree and gauge.order > 0)
        yield request.param
