import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from elmlab.optimize.moclpso import draw_learning_plans, moclpso, random_search
from elmlab.optimize.pareto import Archive, crowding_distances, knee, non_dominated


def fon(x):
    return np.column_stack([1 - np.exp(-((x + shift / 3**0.5) ** 2).sum(axis=1)) for shift in (-1, 1)])


def zdt(number):
    def objectives(x):
        f1, g = x[:, 0], 1 + 9 * x[:, 1:].mean(axis=1)
        q = f1 / g
        return np.column_stack([f1, g * (1 - [q**0.5, q**2, q**0.5 + q * np.sin(10 * np.pi * f1)][number - 1])])

    return objectives


def problem(name):
    """Objectives, box and 500 points of the true front."""
    if name == "fon":
        return fon, np.full(3, -4.0), np.full(3, 4.0), fon(np.linspace(-1, 1, 500)[:, None] / np.full(3, 3**0.5))
    objectives = zdt(int(name[-1]))
    curve = objectives(np.c_[np.linspace(0, 1, 50_000), np.zeros(50_000)])
    front = curve[curve[:, 1] <= np.minimum.accumulate(curve[:, 1])]
    return objectives, np.zeros(30), np.ones(30), front[np.linspace(0, len(front) - 1, 500).astype(int)]


def spread(found, true_front):
    found, true_front = (points[points[:, 0].argsort()] for points in (found, true_front))
    gaps = np.linalg.norm(np.diff(found, axis=0), axis=1)
    ends = np.linalg.norm(found[[0, -1]] - true_front[[0, -1]], axis=1).sum()
    return (ends + np.abs(gaps - gaps.mean()).sum()) / (ends + gaps.sum())


@pytest.mark.parametrize(("name", "limit"), [("fon", 0.006), ("zdt1", 0.005), ("zdt2", 0.003), ("zdt3", 0.008)])
def test_convergence_on_the_published_problems(name, limit):
    objectives, low, high, true_front = problem(name)
    fronts = [moclpso(objectives, low, high, np.random.default_rng(seed)).objectives for seed in range(10)]
    gamma = np.median([cdist(front, true_front).min(axis=1).mean() for front in fronts])
    print(f"{name}: gamma {gamma:.4f}")
    assert gamma < limit
    if name == "zdt1":
        print(f"spread {(median := np.median([spread(front, true_front) for front in fronts])):.3f}")
        assert median < 0.4


@pytest.mark.parametrize("search", [moclpso, random_search])
def test_a_generation_is_one_call_inside_the_box_and_the_budget(search):
    calls = []

    def objectives(x):
        calls.append(x.copy())
        return fon(x)

    archive = search(objectives, np.full(3, -1.0), np.full(3, 0.5), np.random.default_rng(0), 20, 210, 7)
    assert [len(x) for x in calls] == [20] * 10
    assert np.min(calls) >= -1 and np.max(calls) <= 0.5
    assert len(archive) == 7 and np.array_equal(fon(np.array(archive.positions)), archive.objectives)


def test_learning_plans():
    owners, plans = np.arange(50), np.empty((50, 301), np.uint32)
    draw_learning_plans(np.random.default_rng(0), owners, plans)
    assert ((plans == 50 + owners[:, None]).sum(axis=1) == 121).all()
    ordinary = plans < 50
    assert (plans != owners[:, None])[ordinary].mean() == pytest.approx(0.1, abs=0.015)


@pytest.mark.parametrize("n_dimensions", [1, 4, 70, 1830])
@pytest.mark.parametrize("owners", [[], [3], [0, 2, 5, 8]])
def test_learning_plans_are_those_of_numpy_for_a_seed(owners, n_dimensions):
    n_particles, owners, rng = 9, np.array(owners, np.intp), np.random.default_rng(5)
    borrowed = rng.random((len(owners), n_dimensions), dtype=np.float32) < 0.1
    without = np.flatnonzero(~borrowed.any(axis=1))
    borrowed[without, rng.integers(n_dimensions, size=len(without))] = True
    expected = np.full((n_particles, n_dimensions), 99)
    donors = np.tile(owners[:, None], n_dimensions)
    donors[borrowed] = rng.integers(n_particles, size=borrowed.sum())
    is_elite = rng.random(borrowed.shape).argsort(axis=1).argsort(axis=1) < np.ceil(0.4 * n_dimensions)
    expected[owners] = np.where(is_elite, n_particles + owners[:, None], donors)

    plans, own_rng = np.full((n_particles, n_dimensions), 99, np.uint32), np.random.default_rng(5)
    draw_learning_plans(own_rng, owners, plans)
    assert np.array_equal(plans, expected)
    assert own_rng.random() == rng.random()


@given(st.lists(st.tuples(*[st.sampled_from([0, 1, 2, 3, np.inf, np.nan])] * 2), min_size=1, max_size=20))
def test_non_dominated_matches_the_definition(points):
    finite = {p for p in points if np.isfinite(p).all()}
    expected = {p for p in finite if not any(q != p and q[0] <= p[0] and q[1] <= p[1] for q in finite)}
    assert sorted(points[i] for i in non_dominated(np.array(points, dtype=float))) == sorted(expected)


def test_crowding_keeps_the_ends_and_the_isolated():
    front = np.array([[0, 10], [1, 9], [1.1, 8.9], [1.2, 8.8], [5, 2], [10, 0]])
    assert crowding_distances(front)[1:-1] == pytest.approx([0.22, 0.04, 1.08, 1.76])
    archive = Archive(4)
    archive.offer(front, front)
    assert sorted(archive.objectives[:, 0]) == [0, 1.2, 5, 10]
    assert knee(front * [1, 1e6]) == 4


@pytest.mark.parametrize("front", [np.ones((1, 2)), np.ones((5, 2))])
def test_degenerate_fronts_have_finite_crowding(front):
    assert np.isfinite(crowding_distances(front)).all()


@pytest.mark.parametrize(("value", "size"), [(1.0, 1), (np.inf, 0), (np.nan, 0)])
def test_identical_or_undefined_particles(value, size):
    archive = moclpso(lambda x: np.full((len(x), 2), value), np.zeros(3), np.zeros(3), np.random.default_rng(0), 5, 50)
    assert len(archive) == size
