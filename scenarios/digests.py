"""Lets a page check that what it showed is still true when its user confirms."""

import hashlib


def digest_of(*shown: object) -> str:
    """Hashes the values' `repr`, which must be the same in every process. Sort a set before you pass it."""
    return hashlib.sha256(repr(shown).encode()).hexdigest()
