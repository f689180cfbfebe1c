from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import directed_hausdorff
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from samehand.methods.classifiers import knn, svm
from samehand.methods.classifiers.committee import CLASSIFIERS, committee_confidences, fit_committee
from samehand.methods.classifiers.descent import damped_step, levenberg_marquardt, scaled_conjugate_gradients
from samehand.methods.classifiers.examples import Examples, Training
from samehand.methods.classifiers.fusion import RULES, fuse
from samehand.methods.classifiers.perceptron import Perceptron
from samehand.methods.distances import DISTANCES


def chessboard(count, squares=2, seed=0):
    """Two classes that no straight line parts."""
    points = np.random.default_rng(seed).uniform(-1, 1, (count, 2)).astype(np.float32)
    return points, np.floor(points * squares / 2).sum(axis=1).astype(int) % 2


@pytest.mark.parametrize("cost", [0.25, 32])
def test_the_svm_agrees_with_libsvm(cost):
    rng = np.random.default_rng(0)
    labels = np.arange(90) % 3
    kernel = rbf_kernel(rng.normal(size=(90, 4)) + labels[:, None]).astype(np.float32)
    targets = np.where(labels[:, None] == np.arange(3), 1, -1)
    weights, biases = svm.one_against_all(kernel, targets, cost)
    expected = [
        SVC(C=cost, kernel="precomputed").fit(kernel, own).decision_function(kernel) for own in targets.T
    ]
    assert kernel @ weights + biases == pytest.approx(np.transpose(expected), abs=0.03)


def test_the_grid_search_narrows_the_kernel_for_a_fine_pattern_and_needs_two_folds():
    points, labels = chessboard(300, squares=4)
    assert svm.grid_search(Examples(points, labels, np.arange(300) % 5), Training())[1] >= 64
    assert svm.grid_search(Examples(points, labels, np.full(300, -1)), Training()) == (32, 4)


def test_knn_worked_by_hand():
    fitted = {"vectors": np.array([[1.0], [-2], [4], [9]]), "labels": np.array([0, 1, 1, 2])}
    # K is 2, and the third neighbour is 4 away: the votes are 3 and 2.
    assert knn.confidences(fitted, np.zeros((1, 1)))[0] == pytest.approx([0.6, 0.4, 0], abs=0.005)


@pytest.mark.parametrize("logistic", [False, True])
def test_the_damped_step_is_that_of_the_full_matrix(logistic):
    rng, network = np.random.default_rng(0), Perceptron((2, 3, 3, 2), logistic)
    vectors, errors, weights = rng.normal(size=(6, 2)), rng.normal(size=(6, 2)), rng.normal(size=29)
    jacobian = np.column_stack(
        [
            (
                network.forward(weights + nudge, vectors)[-1] - network.forward(weights - nudge, vectors)[-1]
            ).ravel()
            / 2e-5
            for nudge in 1e-5 * np.eye(29)
        ]
    )
    expected = np.linalg.solve(jacobian.T @ jacobian + 0.5 * np.eye(29), jacobian.T @ errors.ravel())
    step = damped_step(network, weights, network.forward(weights, vectors), errors, 0.5, 100)
    assert step == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize(
    ("descend", "epochs"), [(scaled_conjugate_gradients, 200), (levenberg_marquardt, 30)]
)
def test_descent_never_raises_the_error_and_learns_a_curve(descend, epochs):
    vectors = np.linspace(-2, 2, 40, dtype=np.float32)[:, None]
    targets, network = np.sin(2 * vectors), Perceptron((1, 10, 1), logistic=False)
    descent = descend(network, network.first_weights(targets, np.random.default_rng(0)), vectors, targets)
    errors = [
        np.square(network.forward(own, vectors)[-1] - targets).mean() for own in islice(descent, epochs)
    ]
    assert np.diff(errors).max() <= 1e-7
    assert errors[-1] < 0.01


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_each_classifier_learns_a_chessboard(name):
    (points, labels), (unseen, truth) = chessboard(300), chessboard(200, seed=1)
    fitted = fit_committee([name], points, labels, np.arange(300) % 5, Training(hidden=20))
    [confidences] = committee_confidences([name], fitted, unseen)
    assert confidences.sum(axis=1) == pytest.approx(1)
    assert (confidences.argmax(axis=1) == truth).mean() > 0.85


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("sum", [1.3, 1.7]),
        ("max", [0.6, 0.9]),
        ("min", [0.1, 0.4]),
        ("median", [0.6, 0.4]),
        ("product", np.cbrt([0.036, 0.144])),
        ("vote", [2 + 1.3 / 6, 1 + 1.7 / 6]),
    ],
)
def test_fusion_worked_by_hand(rule, expected):
    assert rule in RULES
    fused = fuse(list(np.array([[[0.6, 0.4]], [[0.6, 0.4]], [[0.1, 0.9]]])), rule)
    assert fused[0] == pytest.approx(np.divide(expected, np.sum(expected)))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("chi-square", 0.16 / 0.6 + 0.01 / 0.9 + 0.25 / 0.5),
        ("minkowski-1", 1),
        ("minkowski-2", 0.42**0.5),
        ("minkowski-5", 0.0415**0.2),
        ("bhattacharyya", -np.log(0.05**0.5 + 0.2**0.5)),
        ("hausdorff", 0.1),
    ],
)
def test_distances_worked_by_hand(name, expected):
    assert DISTANCES[name](np.array([[0.5, 0.5, 0, 0]]), np.array([[0.1, 0.4, 0.5, 0]])) == pytest.approx(
        expected
    )


@given(arrays(float, (3, 6), elements=st.floats(0.01, 1)))
def test_distances_are_symmetric_and_zero_from_a_vector_to_itself(vectors):
    for distance in DISTANCES.values():
        every = distance(vectors, vectors)
        assert every == pytest.approx(every.T)
        assert every.diagonal() == pytest.approx(0, abs=1e-9)
    one, other = vectors[:2, :, None]
    expected = max(directed_hausdorff(one, other)[0], directed_hausdorff(other, one)[0])
    assert DISTANCES["hausdorff"](vectors, vectors)[0, 1] == pytest.approx(expected)
