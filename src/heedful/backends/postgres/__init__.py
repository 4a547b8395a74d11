"""The Postgres back end. Only `address` can be imported without the `postgres` extra."""
