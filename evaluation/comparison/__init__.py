"""Compares models and prompts with the people's gold, and leads from the choice to the labelled corpus."""
