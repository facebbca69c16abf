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
from elmlab.common.container import check_unpacked_size
from elmlab.common.errors import InputError

# These types are trusted only because `_make_safe` checks or rebuilds them.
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
_METRIC_ENDINGS = ("_score", "_error", "_loss", "_deviance")  # of the functions that a search's scorer may hold
_TRUSTED_PACKAGES = ("sklearn", "elmlab", "numpy", "scipy")  # Another's object is refused before skops is needed.


def _type_name(value: Any) -> str:
    """Return the full name of the value's type. A function or a class goes by its own name."""
    named = value if hasattr(value, "__qualname__") else type(value)
    return f"{getattr(named, '__module__', '')}.{named.__qualname__}"


def _trusted() -> list[str]:
    """Return the full names of what a model file may hold, beyond what skops itself trusts."""
    trusted = [_TREE, _BOOSTED_TREE, *_SEARCH_TREES]
    for name in elmlab.__all__:
        exported = getattr(elmlab, name)
        if hasattr(exported, "fit"):
            trusted.append(_type_name(exported))
    for module, names in _PLAIN_PARTS.items():
        trusted.extend(f"{module}.{name}" for name in names.split())
    for name in metrics.__all__:
        if name.endswith(_METRIC_ENDINGS):
            trusted.append(_type_name(getattr(metrics, name)))
    return trusted


def _refusal(names: list[str]) -> InputError:
    return InputError(
        f"A model file holds no code, only known types, and {', '.join(names)} is not trusted. "
        "Pickle such a model in Python."
    )


def _skops(what: str) -> Any:
    """Import skops, or say that `what` needs it."""
    if not find_spec("skops"):
        raise InputError(f"{what} needs skops, which is elmlab's extra of that name: pip install skops")
    import skops.io

    return skops.io


def _check_types(skops: Any, content: bytes) -> None:
    untrusted = set(skops.get_untrusted_types(data=content)) - set(_trusted())
    if untrusted:
        raise _refusal(sorted(untrusted))


def dumps(value: Any) -> bytes:
    """Return the value as bytes in skops' format, and refuse one that could not be loaded again."""
    name = _type_name(value)
    package = name.partition(".")[0]
    if package not in _TRUSTED_PACKAGES:
        raise _refusal([name])

    skops = _skops(f"Saving {type(value).__name__}")
    try:
        content = skops.dumps(value, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
    except (TypeError, ValueError) as error:
        raise InputError(f"A model file cannot hold {name} ({error}). Pickle such a model in Python.") from error
    _check_types(skops, content)
    return content


def loads(content: bytes) -> Any:
    """Return the value that `dumps` stored, unless it holds an untrusted type or arrays that are unsafe to use."""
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
    # An object that two estimators share must suit both, so it is yielded for each.
    owner_id = id(owners[0]) if owners else 0
    visit = (id(value), owner_id)
    if visit in seen:
        return
    seen.add(visit)
    yield value, owners

    if isinstance(value, dict):
        inside = list(value.values())
    elif isinstance(value, list | tuple | set):
        inside = list(value)
    elif isinstance(value, np.ndarray):
        inside = list(value.flat) if value.dtype == object else []
    elif isinstance(value, type):
        inside = []
    else:
        inside = list(getattr(value, "__dict__", {}).values())
        if hasattr(value, "fit"):
            owners = (value, *owners)
    for item in inside:
        yield from _parts(item, owners, seen)


def _check_nodes(
    left: np.ndarray, right: np.ndarray, features: np.ndarray, is_split: np.ndarray, n_inputs: int
) -> None:
    """Refuse a tree that points outside its nodes or inputs. Children must follow their parent, so every path ends."""
    n_nodes = len(is_split)
    parents = np.flatnonzero(is_split)
    children = np.array([left[is_split], right[is_split]])
    has_its_children = ((parents < children) & (children < n_nodes)).all()
    has_its_inputs = np.isin(features[is_split], np.arange(n_inputs)).all()
    if not (n_nodes and has_its_children and has_its_inputs):
        raise ValueError("a tree points outside its nodes or its inputs")


def _check_tree(tree: Any, owners: tuple[Any, ...]) -> None:
    """Check a decision tree against the width of X that its estimator allows, and its ensemble if that checks X."""
    n_inputs = owners[0].n_features_in_
    if len(owners) > 1 and type(owners[1]).__module__ in _CHECKING_FOR_THEIR_TREES:
        n_inputs = min(n_inputs, owners[1].n_features_in_)
    is_split = tree.children_left != -1
    _check_nodes(tree.children_left, tree.children_right, tree.feature, is_split, n_inputs)


def _check_boosted_tree(tree: Any, n_inputs: int) -> None:
    nodes = tree.nodes
    is_split = nodes["is_leaf"] == 0
    _check_nodes(nodes["left"], nodes["right"], nodes["feature_idx"], is_split, n_inputs)

    splits_categories = is_split & (nodes["is_categorical"] != 0)
    if (nodes["bitset_idx"][splits_categories] >= len(tree.raw_left_cat_bitsets)).any():
        raise ValueError("a tree points outside its categories")


def _check_support_vectors(machine: Any) -> None:
    """Refuse a support vector machine whose arrays disagree in their sizes, which LIBSVM takes on trust."""
    n_vectors = len(machine.support_)
    n_classes = len(machine._n_support)
    sizes_agree = (
        (machine.kernel == "precomputed" or machine.support_vectors_.shape == (n_vectors, machine.shape_fit_[1]))
        and machine._dual_coef_.shape == (n_classes - 1, n_vectors)
        and len(machine._intercept_) == math.comb(n_classes, 2)
        and (machine.n_support_ >= 0).all()
        and machine.n_support_.sum() == n_vectors
    )
    if not sizes_agree:
        raise ValueError("the support vectors do not fit their coefficients")


def _make_safe(part: Any, owners: tuple[Any, ...]) -> None:
    """Check or rebuild a loaded object, if it is one whose arrays compiled code follows blindly."""
    name = _type_name(type(part))
    attributes = getattr(part, "__dict__", {})
    if name == _TREE:
        _check_tree(part, owners)
    elif name == _BOOSTED_TREE:
        _check_boosted_tree(part, owners[0].n_features_in_)
    elif isinstance(attributes.get("support_vectors_"), np.ndarray):
        _check_support_vectors(part)
    elif name in _SEARCH_TREES:
        owner = owners[0]
        tree_class = type(part)
        owner._tree = tree_class(
            owner._fit_X, owner.leaf_size, owner.effective_metric_, **owner.effective_metric_params_
        )
