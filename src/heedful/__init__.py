"""Long-term memory for AI agents that knows what it may act on.

The public names are listed in `__init__.pyi`. Nothing loads until one is used, not even the loader, since a coding
agent's hook imports this package before each of the agent's calls.
"""


def __getattr__(name: str) -> object:
    if name == "__version__":
        from importlib.metadata import version

        return version("heedful")
    from lazy_loader import attach_stub

    load, _, _ = attach_stub(__name__, __file__)
    return globals().setdefault(name, load(name))


def __dir__() -> list[str]:
    from lazy_loader import attach_stub

    _, _, names = attach_stub(__name__, __file__)
    return names
