"""Where the store is when none is named."""

import os


def default_store() -> str:
    """HEEDFUL_STORE, else a file in the user's data folder."""
    if named := os.environ.get("HEEDFUL_STORE"):
        return named
    from platformdirs import user_data_path

    return str(user_data_path("heedful", appauthor=False) / "memory.db")
