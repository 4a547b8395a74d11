"""Moving records into a store and out of it."""
