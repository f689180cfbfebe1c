"""Tell who wrote a handwritten page, with honest evidence."""
