"""Runs. Their whole state is in the database, so that any process can take one up."""
