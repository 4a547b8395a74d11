"""Scoring memory systems by what their mistakes do. `heedful eval` is the way in."""
