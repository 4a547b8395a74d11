"""How far the current task may narrow a recall."""
