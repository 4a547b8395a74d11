"""The hook for coding agents: one core, and in `agents/` one translation for each."""
