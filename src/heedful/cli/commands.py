"""Every command, as `--help` groups them.

A command is a function, `module:name` in this package, that adds its arguments to a parser and returns its `Run`.
"""

from argparse import Namespace
from collections.abc import Callable

Run = Callable[[Namespace], int | None]
"""Does the command's work. It may give an exit status."""

GROUPS: dict[str, dict[str, tuple[str, str]]] = {
    "start here": {
        "demo": ("demo:demo", "Compare heedful with a plain similarity search, on a bundled store"),
        "audit": ("auditing:audit", "Find secrets, unmarked rules and contradictions in the memory that you have"),
    },
    "remember and recall": {
        "add": ("writing:add", "Remember a note"),
        "recall": ("reading:recall", "Find the relevant notes, and say what may be done with them"),
        "list": ("reading:list_notes", "List notes"),
        "get": ("reading:get", "Show one note in full"),
        "history": ("reading:history", "Show what happened to a note"),
        "retract": ("writing:retract", "End a note, and keep its history"),
        "forget": ("writing:forget", "Erase notes, or a whole namespace"),
        "reconcile": ("framing:reconcile", "Record that two notes relate, or relate a repository's commits to tasks"),
        "frame": ("framing:frame", "Explain how far a task may narrow recall, as a timeline"),
    },
    "act": {
        "authorize": ("acting:authorize", "Decide whether a tool call may run"),
        "grant": ("granting:grant", "Allow or block the calls that fit"),
        "grants": ("granting:grants", "List grants"),
        "revoke": ("granting:revoke", "End a grant"),
        "approve": ("approving:approve", "List, show, approve or deny what waits for a person"),
        "log": ("acting:log", "Read the trail of writes, decisions, reveals and approvals"),
    },
    "review": {
        "scan": ("reviewing:scan", "Show what the detectors find in a text, and store nothing"),
        "reveal": ("reviewing:reveal", "Print the text behind a handle, and record that"),
        "relabel": ("reviewing:relabel", "Correct what the write gate made of a note"),
        "patterns": ("teaching:patterns", "List, add or remove the store's own patterns to withhold"),
        "kinds": ("teaching:kinds", "List, add or remove sensitive kinds"),
        "rescan": ("teaching:rescan", "Apply new patterns and detectors to old notes"),
        "eval": ("evaluating:evaluate", "Score memory systems by what their mistakes do"),
    },
    "move and maintain": {
        "import": ("moving:import_files", "Bring in notes from mem0, LangGraph, MCP memory, Markdown, CSV or JSON"),
        "export": ("moving:export", "Write the store out as JSON Lines or CSV"),
        "copy": ("upkeep:copy", "Copy the whole store to another file, or to or from Postgres"),
        "backup": ("upkeep:backup", "Back the whole store up to a file, while it is in use"),
        "check": ("upkeep:check", "Look for damage in the whole store"),
        "reindex": ("reindexing:reindex", "Embed every note again, with another embedder"),
    },
    "connect": {
        "mcp": ("mcp:mcp", "Serve memory tools to an MCP client, over standard input and output"),
        "hook": ("hook:hook", "Hold Claude Code to the rules in CLAUDE.md and in the store"),
        "serve": ("serving:serve", "Serve a JSON API, MCP and the review page over HTTP"),
        "tokens": ("serving:tokens", "List, add or revoke the server's tokens"),
    },
}

COMMANDS = {name: command for group in GROUPS.values() for name, command in group.items()}
