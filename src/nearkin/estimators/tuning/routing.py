"""Who gets each of the parameters of `fit`."""

from typing import Any, NamedTuple

from sklearn import get_config
from sklearn.utils.metadata_routing import get_routing_for_object, process_routing

from nearkin.estimators.tuning.plan import Params, final_step


class Routes(NamedTuple):
    splitter: Params
    estimator: Params  # as a whole, for the refit
    head: Params  # the transformers of a pipeline
    model: Params
    score_weights: Any


def route(search: Any, params: Params) -> Routes:
    """As `GridSearchCV` does: by request under scikit-learn's metadata routing, or else by name."""
    prefix, _ = final_step(search.estimator)
    if not get_config()["enable_metadata_routing"]:
        whole = {name: value for name, value in params.items() if name != "groups"}
        head = {name: value for name, value in whole.items() if not name.startswith(prefix)}
        own = {name.removeprefix(prefix): whole[name] for name in whole.keys() - head.keys()}
        splitter = {"groups": params.get("groups")}
        return Routes(splitter, whole, head, own, params.get("sample_weight"))

    routed = process_routing(search, "fit", **params)
    whole = own = routed.estimator.fit
    head = {}
    if prefix:
        own = process_routing(search.estimator, "fit", **whole)[prefix.removesuffix("__")].fit
        wanted = get_routing_for_object(search.estimator[:-1]).consumes("fit_transform", whole)
        head = {name: whole[name] for name in wanted}
    return Routes(routed.splitter.split, whole, head, own, routed.scorer.score.get("sample_weight"))
