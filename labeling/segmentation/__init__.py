"""Split and merge: the two ways in which spans change after the import, for every rater at once."""
