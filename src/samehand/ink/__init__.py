"""A page to its ink: the sheet, binarisation, skeleton and keypoints."""
