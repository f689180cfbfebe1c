"""Score lines and words against the polygons and boxes that come with the public collections."""

import csv
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np


def f_measure(matched, found, true):
    return 200 * matched / (found + true)


def alto_polygons(path: Path):
    return [
        np.array(polygon.get("POINTS").split(), float).reshape(-1, 2)
        for polygon in ElementTree.parse(path).iterfind(".//{*}TextLine/{*}Shape/{*}Polygon")
    ]


def word_boxes(path: Path):
    boxes = {}
    with path.open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            boxes.setdefault(row["path"], []).append(
                [float(row[side]) for side in ("left", "top", "right", "bottom")]
            )
    return {page: np.array(own) for page, own in boxes.items()}


def to_writing(points, writing):
    """Places on the page, in the frame of the cleaned writing."""
    return cv2.perspectiveTransform(points.reshape(-1, 1, 2), writing.from_page).reshape(-1, 2)


def line_overlaps(layout, polygons):
    """Intersection over union of each found line (rows) and each polygon, on ink in just one polygon."""
    truth, backwards = np.zeros((2, *layout.shape), np.uint8)
    numbered = list(enumerate(polygons, 1))
    for image, order in ((truth, numbered), (backwards, numbered[::-1])):
        for number, polygon in order:
            cv2.fillPoly(image, [np.rint(polygon).astype(np.int32)], number)
    truth[truth != backwards] = 0
    shared = np.array(
        [
            np.bincount(truth[line.rows, line.columns], minlength=len(polygons) + 1)[1:]
            for line in layout.lines
        ]
    )
    return shared / np.maximum(shared.sum(axis=0) + shared.sum(axis=1)[:, None] - shared, 1)


def box_overlaps(found, true):
    found, true = np.array(found, float)[:, None], np.asarray(true)[None]
    sides = np.minimum(found[..., 2:], true[..., 2:]) - np.maximum(found[..., :2], true[..., :2])
    shared = sides.clip(0).prod(axis=-1)
    areas = [(boxes[..., 2:] - boxes[..., :2]).prod(axis=-1) for boxes in (found, true)]
    return shared / (areas[0] + areas[1] - shared)


def one_to_one(overlaps, least):
    """Matched, found and true counts."""
    hits = overlaps >= least
    return np.array([min(hits.any(axis=0).sum(), hits.any(axis=1).sum()), *overlaps.shape])
