"""Store scikit-learn's estimators in a model file through skops, which builds none but trusted types.

skops trusts scikit-learn's estimators, but not their trees, because compiled code follows a tree's indices without
checking them. So decision trees are checked here, and search trees are built anew.
"""

import io
import math
import zipfile
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

import numpy as np
from sklearn import metrics

import elmlab
from elmlab.common.archive import check_unpacked_size
from elmlab.common.errors import InputError

_TREE = "sklearn.tree._tree.Tree"
_BOOSTED_TREE = "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor"
_SEARCH_TREES = ("sklearn.neighbors._kd_tree.KDTree", "sklearn.neighbors._ball_tree.BallTree")
# These check the width of X for their trees, which do not check it again.
_CHECKING_FOR_THEIR_TREES = ("sklearn.ensemble._forest", "sklearn.ensemble._gb")
# Parts of common estimators that hold nothing but settings and arrays, or only compute.
_PLAIN_PARTS = {
    "elmlab.baselines": "NaiveForecast SeasonalNaiveForecast TunedSVR",
    "functools": "partial",  # skops checks the function inside it.
    "numpy": "dtype mean median number",
    "scipy._lib.array_api_compat.numpy._aliases": "asarray",
    "scipy.interpolate._bsplines": "BSpline",
    "sklearn._loss.loss": "HalfTweedieLossIdentity",
    "sklearn.calibration": "_CalibratedClassifier _SigmoidCalibration _TemperatureScaling",
    "sklearn.compose._column_transformer": "make_column_selector",
    "sklearn.feature_selection._mutual_info": "mutual_info_classif mutual_info_regression",
    "sklearn.feature_selection._univariate_selection": "chi2 f_classif f_regression r_regression",
    "sklearn.gaussian_process.kernels": (
        "ConstantKernel DotProduct ExpSineSquared Exponentiation Matern Product RBF RationalQuadratic Sum WhiteKernel"
    ),
    "sklearn.gaussian_process._gpc": "_BinaryGaussianProcessClassifierLaplace",
    "sklearn.metrics._dist_metrics": "ChebyshevDistance64 EuclideanDistance64 ManhattanDistance64 MinkowskiDistance64",
    "sklearn.metrics._scorer": "_PassthroughScorer _Scorer",
    "sklearn.model_selection._split": (
        "GroupKFold GroupShuffleSplit KFold LeaveOneGroupOut LeaveOneOut RepeatedKFold RepeatedStratifiedKFold "
        "ShuffleSplit StratifiedGroupKFold StratifiedKFold StratifiedShuffleSplit TimeSeriesSplit"
    ),
    "sklearn.neural_network._stochastic_optimizers": "AdamOptimizer SGDOptimizer",
    "sklearn.utils._bunch": "Bunch",
    "sklearn.utils._metadata_requests": "MetadataRequest MethodMetadataRequest",
    "sklearn.utils.validation": "check_array",
}
_METRIC_ENDINGS = ("_score", "_error", "_loss", "_deviance")
_TRUSTED_PACKAGES = ("sklearn", "elmlab", "numpy", "scipy")


def _type_name(value: Any) -> str:
    """Return the full name of the value's type. A function or a class goes by its own name."""
    named = value if hasattr(value, "__qualname__") else type(value)
    return f"{getattr(named, '__module__', '')}.{named.__qualname__}"


def _trusted() -> list[str]:
    ours = [_type_name(item) for name in elmlab.__all__ if hasattr(item := getattr(elmlab, name), "fit")]
    parts = [f"{module}.{name}" for module, names in _PLAIN_PARTS.items() for name in names.split()]
    scores = [_type_name(getattr(metrics, name)) for name in metrics.__all__ if name.endswith(_METRIC_ENDINGS)]
    return [*ours, *parts, *scores, _TREE, _BOOSTED_TREE, *_SEARCH_TREES]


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


def _check_support_vectors(machine: Any) -> None:
    """Refuse a support vector machine whose arrays disagree in their sizes, which LIBSVM takes on trust."""
    n_vectors, n_classes = len(machine.support_), len(machine._n_support)
    has_vectors = machine.kernel == "precomputed" or machine.support_vectors_.shape == (
        n_vectors,
        machine.shape_fit_[1],
    )
    has_coef = machine._dual_coef_.shape == (n_classes - 1, n_vectors) and len(machine._intercept_) == math.comb(
        n_classes, 2
    )
    if not (has_vectors and has_coef and (machine.n_support_ >= 0).all() and machine.n_support_.sum() == n_vectors):
        raise ValueError("the support vectors do not fit their coefficients")


def _make_safe(part: Any, owners: tuple[Any, ...]) -> None:
    name = _type_name(type(part))
    if name == _TREE:
        ensembles = [owner for owner in owners[1:2] if type(owner).__module__ in _CHECKING_FOR_THEIR_TREES]
        n_inputs = min(owner.n_features_in_ for owner in [owners[0], *ensembles])
        _check_nodes(part.children_left, part.children_right, part.feature, part.children_left != -1, n_inputs)
    elif name == _BOOSTED_TREE:
        nodes, splits = part.nodes, part.nodes["is_leaf"] == 0
        _check_nodes(nodes["left"], nodes["right"], nodes["feature_idx"], splits, owners[0].n_features_in_)
        if (nodes["bitset_idx"][splits & (nodes["is_categorical"] != 0)] >= len(part.raw_left_cat_bitsets)).any():
            raise ValueError("a tree points outside its categories")
    elif isinstance(getattr(part, "__dict__", {}).get("support_vectors_"), np.ndarray):
        _check_support_vectors(part)
    elif name in _SEARCH_TREES:
        owner = owners[0]
        owner._tree = type(part)(
            owner._fit_X, owner.leaf_size, owner.effective_metric_, **owner.effective_metric_params_
        )
