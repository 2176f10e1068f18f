"""What the Raters page, the raters route and the raters table say about each rater."""
