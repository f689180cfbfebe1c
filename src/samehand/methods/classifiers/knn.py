"""K nearest neighbours by Euclidean distance, with K the square root of the training set's size (B III-B)."""

import numpy as np

from samehand.arrays import Array, Arrays
from samehand.methods.classifiers.examples import Examples, Training, squared_distances


def fit(examples: Examples, training: Training) -> Arrays:
    return {"vectors": examples.vectors, "labels": examples.labels}


def confidences(fitted: Arrays, vectors: Array) -> Array:
    """Each class's share of the votes.

    K is often more than a writer has examples, and equal votes would tie. So the nearest neighbour has a full
    vote, and the others less in proportion, down to none just past the Kth (Dudani, 1976).
    """
    labels = fitted["labels"]
    classes, count = int(labels.max()) + 1, min(round(np.sqrt(len(labels))) + 1, len(labels))
    squared = squared_distances(vectors, fitted["vectors"])
    nearest = np.argpartition(squared, count - 1, axis=1)[:, :count]
    distances = np.sqrt(np.take_along_axis(squared, nearest, axis=1).astype(float))
    weights = distances.max(axis=1, keepdims=True) - distances + 1e-9
    votes = np.zeros((len(vectors), classes))
    np.add.at(votes, (np.arange(len(vectors))[:, None], labels[nearest]), weights)
    # A class with no vote keeps a trace, so that it cannot veto in the product and min rules.
    return 0.99 * votes / votes.sum(axis=1, keepdims=True) + 0.01 / classes
