"""ChatGPT's and Claude's data exports, as threads."""
