"""Lines, words, characters and zones."""
