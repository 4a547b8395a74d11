"""The learned models: the local reader, and a user's own LLM."""
