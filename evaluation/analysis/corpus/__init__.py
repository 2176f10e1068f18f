"""Loads what `evaluation.analysis.estimates` needs: the sample, the model, the groups and the sums."""
