"""Store scikit-learn's estimators in a model file through skops, which builds none but trusted types.

skops trusts scikit-learn's estimators, but not their trees, because compiled code follows a tree's indices without
checking them. So decision trees are checked here, and search trees are built anew.
"""

import io
import zipfile
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

import numpy as np

import elmlab
from elmlab.common.archive import check_unpacked_size
from elmlab.common.errors import InputError

_TREE = "sklearn.tree._tree.Tree"
_BOOSTED_TREE = "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor"
_SEARCH_TREES = ("sklearn.neighbors._kd_tree.KDTree", "sklearn.neighbors._ball_tree.BallTree")
# Parts of common estimators that hold nothing but settings and arrays.
_PLAIN_PARTS = {
    "elmlab.baselines": "NaiveForecast SeasonalNaiveForecast TunedSVR",
    "sklearn.calibration": "_CalibratedClassifier _SigmoidCalibration _TemperatureScaling",
    "sklearn.gaussian_process.kernels": (
        "ConstantKernel DotProduct ExpSineSquared Exponentiation Matern Product RBF RationalQuadratic Sum WhiteKernel"
    ),
    "sklearn.gaussian_process._gpc": "_BinaryGaussianProcessClassifierLaplace",
    "sklearn.metrics._dist_metrics": "ChebyshevDistance64 EuclideanDistance64 ManhattanDistance64",
    "sklearn.metrics._scorer": "_PassthroughScorer _Scorer",
    "sklearn.metrics._classification": "accuracy_score balanced_accuracy_score f1_score log_loss",
    "sklearn.metrics._regression": "mean_absolute_error mean_squared_error r2_score root_mean_squared_error",
    "sklearn.model_selection._split": (
        "GroupKFold KFold RepeatedKFold ShuffleSplit StratifiedGroupKFold StratifiedKFold TimeSeriesSplit"
    ),
    "sklearn.neural_network._stochastic_optimizers": "AdamOptimizer SGDOptimizer",
    "sklearn.utils._bunch": "Bunch",
}
_TRUSTED_PACKAGES = ("sklearn", "elmlab", "numpy", "scipy")


def _type_name(value: Any) -> str:
    """Return the full name of the value's type. A function or a class goes by its own name."""
    named = value if hasattr(value, "__qualname__") else type(value)
    return f"{getattr(named, '__module__', '')}.{named.__qualname__}"


def _trusted() -> list[str]:
    ours = [_type_name(item) for name in elmlab.__all__ if hasattr(item := getattr(elmlab, name), "fit")]
    parts = [f"{module}.{name}" for module, names in _PLAIN_PARTS.items() for name in names.split()]
    return [*ours, *parts, _TREE, _BOOSTED_TREE, *_SEARCH_TREES]


def _refusal(names: list[str]) -> InputError:
    return InputError(
        f"A model file holds no code, only known types, and {', '.join(names)} is not trusted. "
        "Pickle such a model in Python."
    )


def _skops(what: str) -> Any:
    if not find_spec("skops"):
        raise InputError(f"{what} needs skops, which is elmlab's extra of that name: pip install skops")
    import skops.io

    return skops.io


def _check_types(skops: Any, content: bytes) -> None:
    if untrusted := sorted(set(skops.get_untrusted_types(data=content)) - set(_trusted())):
        raise _refusal(untrusted)


def dumps(value: Any) -> bytes:
    """Return the value as bytes in skops' format, and refuse one that could not be loaded again."""
    if (name := _type_name(value)).partition(".")[0] not in _TRUSTED_PACKAGES:
        raise _refusal([name])
    skops = _skops(f"Saving {type(value).__name__}")
    try:
        content = skops.dumps(value, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
    except (TypeError, ValueError) as error:
        raise InputError(f"A model file cannot hold {name} ({error}). Pickle such a model in Python.") from error
    _check_types(skops, content)
    return content


def loads(content: bytes) -> Any:
    skops = _skops("A model with one of scikit-learn's estimators")
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_unpacked_size(archive, len(content))
    _check_types(skops, content)
    value = skops.loads(content, trusted=_trusted())
    for part, owners in _parts(value, owners=(), seen=set()):
        _make_safe(part, owners)
    return value


def _parts(value: Any, owners: tuple[Any, ...], seen: set[tuple[int, int]]) -> Iterator[tuple[Any, tuple[Any, ...]]]:
    """Yield the value and every object inside it, each with the estimators that hold it, the nearest first."""
    if (place := (id(value), id(owners[0]) if owners else 0)) in seen:
        return
    seen.add(place)
    yield value, owners
    if isinstance(value, list | tuple | set | dict):
        inside = list(value.values() if isinstance(value, dict) else value)
    elif isinstance(value, np.ndarray):
        inside = list(value.flat) if value.dtype == object else []
    else:
        inside = [] if isinstance(value, type) else list(getattr(value, "__dict__", {}).values())
        owners = (value, *owners) if hasattr(value, "fit") else owners
    for item in inside:
        yield from _parts(item, owners, seen)


def _check_nodes(left: np.ndarray, right: np.ndarray, features: np.ndarray, splits: np.ndarray, n_inputs: int) -> None:
    """Refuse a tree that points outside its nodes or inputs. Children must follow their parent, so every path ends."""
    parents, children = np.flatnonzero(splits), np.array([left[splits], right[splits]])
    has_its_children = ((parents < children) & (children < len(splits))).all()
    if not (len(splits) and has_its_children and np.isin(features[splits], np.arange(n_inputs)).all()):
        raise ValueError("a tree points outside its nodes or its inputs")


def _make_safe(part: Any, owners: tuple[Any, ...]) -> None:
    name = _type_name(type(part))
    if name == _TREE:
        # An ensemble checks the width of X for its trees, and they do not check it again.
        ensembles = [owner for owner in owners[1:2] if type(owner).__module__.startswith("sklearn.ensemble.")]
        n_inputs = min(owner.n_features_in_ for owner in [owners[0], *ensembles])
        _check_nodes(part.children_left, part.children_right, part.feature, part.children_left != -1, n_inputs)
    elif name == _BOOSTED_TREE:
        nodes, splits = part.nodes, part.nodes["is_leaf"] == 0
        _check_nodes(nodes["left"], nodes["right"], nodes["feature_idx"], splits, owners[0].n_features_in_)
        if (nodes["bitset_idx"][splits & (nodes["is_categorical"] != 0)] >= len(part.raw_left_cat_bitsets)).any():
            raise ValueError("a tree points outside its categories")
    elif name in _SEARCH_TREES:
        owner = owners[0]
        owner._tree = type(part)(
            owner._fit_X, owner.leaf_size, owner.effective_metric_, **owner.effective_metric_params_
        )
