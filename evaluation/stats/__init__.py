"""The mathematics, on arrays and without Django."""
