"""The pages and the admin of named prompts."""
