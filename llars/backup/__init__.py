"""One file that holds a whole installation, in a form that depends on no kind of database."""
