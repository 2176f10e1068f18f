"""Crowd studies: guests, and a worker's steps from the link to the completion code."""
