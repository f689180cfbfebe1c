"""The papers' measures of success, in per cent, and the pairs on which verification is measured."""

import numpy as np

from samehand.arrays import Array


def _in_top(scores: Array, truth: Array, top: int) -> Array:
    """A tie counts against the true writer, so that scores which say nothing earn nothing."""
    return (scores >= scores[np.arange(len(truth)), truth][:, None]).sum(axis=1) <= top


def top_accuracy(scores: Array, truth: Array, top: int = 1) -> float:
    """`scores` has a row for each sample, and `truth` gives the column of its writer."""
    return 100 * float(_in_top(scores, truth, top).mean())


def top_f_measure(scores: Array, truth: Array, top: int = 1) -> float:
    """The mean over the writers who have samples.

    A sample is given to its writer if that writer is in the top, and otherwise to the best of the others.
    """
    others = np.where(truth[:, None] == np.arange(scores.shape[1]), -np.inf, scores)
    given = np.where(_in_top(scores, truth, top), truth, others.argmax(axis=1))
    right, true, claimed = (
        np.bincount(own, minlength=scores.shape[1]) for own in (truth[given == truth], truth, given)
    )
    return 100 * float(np.mean(2 * right[true > 0] / (true + claimed)[true > 0]))


def f_measure(accepted: Array, same: Array) -> float:
    """Of the class "same writer". On balanced pairs, accepting every pair gives 66.7."""
    return 200 * float((accepted & same).sum() / max(1, accepted.sum() + same.sum()))


def balanced_pairs(questioned: Array, known: Array, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """For each questioned sample, one known sample of its writer and one of another, given their writers.

    Gives the questioned index, the known index and whether the writer is the same, for each pair.
    """
    pairs = []
    for index, writer in enumerate(questioned):
        own, others = np.flatnonzero(known == writer), np.flatnonzero(known != writer)
        if len(own) and len(others):
            pairs += [(index, rng.choice(own), 1), (index, rng.choice(others), 0)]
    first, second, same = np.array(pairs, int).reshape(-1, 3).T
    return first, second, same.astype(bool)
