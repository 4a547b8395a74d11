"""What a tool call does, read once from its name and its arguments."""
