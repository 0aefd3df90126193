"""The paper's four classifiers: fitted by scikit-learn, then stored and run as plain arrays.

Each has `fit(x, y) -> arrays` and `predict(arrays, x) -> probabilities (samples, classes)`, for
`x` (samples, features) float32 and `y` that holds every class from 0 up, two at least.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from har_nodes.core.frames import Array
from har_nodes.recognition.method import softmax

Arrays = Mapping[str, Array]

TREE_SPLITS = 22
BAGGED_TREES = 380
LEARNERS = 200
SUBSPACE = 200
SHARPNESS = 3.0  # from an SVM's margins to probabilities; the paper needs none


def fit_tree(x: Array, y: Array) -> Arrays:
    from sklearn.tree import DecisionTreeClassifier

    tree = DecisionTreeClassifier(max_leaf_nodes=TREE_SPLITS + 1, random_state=0)
    return _flatten([tree.fit(x, y)])


def fit_bagged_trees(x: Array, y: Array) -> Arrays:
    from sklearn.ensemble import RandomForestClassifier

    # MATLAB's bagged trees also choose each split among the square root of the features.
    return _flatten(RandomForestClassifier(BAGGED_TREES, random_state=0).fit(x, y).estimators_)


def _flatten(estimators: Sequence[Any]) -> Arrays:
    """All trees' nodes in one table. A child comes after its parent, and a leaf is its own."""
    trees = [each.tree_ for each in estimators]
    roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
    children = []
    for root, tree in zip(roots, trees, strict=True):
        below = np.stack([tree.children_left, tree.children_right], axis=1)
        children.append(root + np.where(below < 0, np.arange(len(below))[:, None], below))
    votes = np.concatenate([tree.value[:, 0] for tree in trees])
    return {
        "roots": roots,
        "children": np.concatenate(children).astype(np.int32),
        "feature": np.concatenate([tree.feature for tree in trees]).clip(0).astype(np.int32),
        "threshold": np.concatenate([tree.threshold for tree in trees]),
        "votes": (votes / votes.sum(axis=1, keepdims=True)).astype(np.float32),
    }


def predict_trees(arrays: Arrays, x: Array) -> Array:
    nodes = np.tile(arrays["roots"], (len(x), 1))
    while True:
        right = np.take_along_axis(x, arrays["feature"][nodes], 1) > arrays["threshold"][nodes]
        below = np.maximum(arrays["children"][nodes, right.astype(int)], nodes)  # never in a circle
        if (below == nodes).all():
            return arrays["votes"][nodes].mean(axis=1, dtype=np.float64)
        nodes = below


def fit_subspace(x: Array, y: Array) -> Arrays:
    from sklearn.ensemble import BaggingClassifier
    from sklearn.neighbors import KNeighborsClassifier

    learner, size = KNeighborsClassifier(1, algorithm="brute"), min(SUBSPACE, x.shape[1])
    ensemble = BaggingClassifier(
        learner, LEARNERS, max_features=size, bootstrap=False, random_state=0
    )
    subspaces = np.array(ensemble.fit(x, y).estimators_features_, np.int32)
    columns = np.ascontiguousarray(x.T)
    return {
        "subspaces": subspaces,
        "columns": columns,
        "norms": np.array([np.square(columns[each]).sum(axis=0) for each in subspaces]),
        "votes": np.eye(y.max() + 1, dtype=np.uint8)[y],
    }


def predict_subspace(arrays: Arrays, x: Array) -> Array:
    nearest = []
    for subspace, norms in zip(arrays["subspaces"], arrays["norms"], strict=True):
        columns = arrays["columns"][subspace]
        # For the few people in view, a product each is faster than one for all.
        nearest.append([(norms - 2 * row @ columns).argmin() for row in x[:, subspace]])
    return arrays["votes"][np.array(nearest)].mean(axis=0)


def fit_svm(x: Array, y: Array) -> Arrays:
    from sklearn.svm import SVC

    mean = x.mean(axis=0)
    x = x - mean
    products = (x @ x.T).astype(np.float64)
    scale = products.diagonal().mean() or 1.0
    kernel = (1 + products / scale) ** 3
    weights, bias = np.zeros((len(x), y.max() + 1)), np.zeros(y.max() + 1)
    for label in range(len(bias)):
        machine = SVC(kernel="precomputed").fit(kernel, y == label)
        weights[machine.support_, label], bias[label] = machine.dual_coef_[0], machine.intercept_[0]
    used = weights.any(axis=1)
    vectors = (x[used] / scale).astype(np.float32)
    return {"mean": mean, "vectors": vectors, "weights": weights[used], "bias": bias}


def svm_margins(arrays: Arrays, x: Array) -> Array:
    """Each one-against-all machine's decision value (samples, classes)."""
    products = np.array([arrays["vectors"] @ row for row in x - arrays["mean"]], np.float64)
    return (1 + products) ** 3 @ arrays["weights"] + arrays["bias"]


def predict_svm(arrays: Arrays, x: Array) -> Array:
    return softmax(SHARPNESS * svm_margins(arrays, x))


CLASSIFIERS = {
    "tree": (fit_tree, predict_trees),
    "subspace": (fit_subspace, predict_subspace),
    "bagged-trees": (fit_bagged_trees, predict_trees),
    "svm": (fit_svm, predict_svm),
}
