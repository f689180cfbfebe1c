"""Separate ink from paper under uneven light."""

import cv2
import numpy as np

from samehand.ink.ink import Ink
from samehand.pages.page import Page


def extract_ink(page: Page) -> Ink:
    grey = page.pixels if page.pixels.ndim == 2 else cv2.cvtColor(page.pixels, cv2.COLOR_RGB2GRAY)
    small = cv2.resize(grey, None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA)
    paper = cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))
    flat = cv2.divide(grey, cv2.resize(paper, grey.shape[::-1]), scale=255)
    threshold, mask = cv2.threshold(flat, 0, 255, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    return Ink(mask, cv2.calcHist([grey], [0], None, [256], [0, 256]).ravel(), int(threshold))
