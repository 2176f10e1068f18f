"""The connections that researchers add for themselves, with their own keys."""
