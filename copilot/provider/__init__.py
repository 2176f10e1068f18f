"""Talks to OpenAI-compatible providers. It knows nothing of scenarios."""
