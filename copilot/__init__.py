"""The place of whatever talks to language models, between `labeling` and `evaluation`."""
