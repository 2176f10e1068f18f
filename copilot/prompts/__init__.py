"""What a model is asked about a unit, and how its reply is read. Prompts are in English."""
