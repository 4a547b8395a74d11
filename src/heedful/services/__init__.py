"""What the facade does, one subject to a module. Services wire the parts together and own the transactions."""
