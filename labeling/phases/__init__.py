"""The rounds of a study: which items each has, and what raters may do in it."""
