"""Training phases: feedback after each decision, attempts, and who has passed."""
