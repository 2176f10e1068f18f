"""From the stored votes to figures: it loads arrays, and hands them to `evaluation.stats`."""
