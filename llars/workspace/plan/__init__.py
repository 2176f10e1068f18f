"""The plan in which people label a sample and a model the rest: its sizes, its page and its steps."""
