"""New scenario, in five steps."""
