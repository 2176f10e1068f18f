"""Checks: items with known answers that are mixed into the raters' queues, and the pause after failures."""
