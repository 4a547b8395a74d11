"""Every command, as `--help` groups them: its name, its `module:function` in this package, and its summary.

To add one, write a function under `@command` (see `parsing.py`) and give it a line here.
"""

GROUPS: dict[str, dict[str, tuple[str, str]]] = {
    "start here": {
        "demo": ("start:demo", "Compare heedful with a plain similarity search, on a bundled store"),
        "audit": ("start:audit", "Find secrets, unmarked rules and contradictions in the memory that you have"),
    },
    "remember and recall": {
        "add": ("remember:add", "Remember a note"),
        "recall": ("remember:recall", "Find the relevant notes, and say what may be done with them"),
        "list": ("remember:list_notes", "List notes"),
        "get": ("remember:get", "Show one note in full"),
        "history": ("remember:history", "Show what happened to a note"),
        "retract": ("remember:retract", "End a note, and keep its history"),
        "forget": ("remember:forget", "Erase notes, or a whole namespace"),
        "reconcile": ("remember:reconcile", "Record that two notes relate, or relate a repository's commits to tasks"),
        "frame": ("remember:frame", "Explain how far a task may narrow recall, as a timeline"),
    },
    "act": {
        "rules": ("rules:rules", "Show how each rule is held, and draft, accept, test or replay its triggers"),
        "authorize": ("act:authorize", "Decide whether a tool call may run"),
        "grant": ("act:grant", "Allow or block the calls that fit"),
        "grants": ("act:grants", "List grants"),
        "revoke": ("act:revoke", "End a grant"),
        "approve": ("act:approve", "List, show, approve or deny what waits for a person"),
        "log": ("act:log", "Read the trail of writes, decisions, reveals and approvals"),
    },
    "review": {
        "scan": ("review:scan", "Show what the detectors find in a text, and store nothing"),
        "reveal": ("review:reveal", "Print the text behind a handle, and record that"),
        "relabel": ("review:relabel", "Correct what the write gate made of a note"),
        "patterns": ("review:patterns", "List, add or remove the store's own patterns to withhold"),
        "kinds": ("review:kinds", "List, add or remove sensitive kinds"),
        "rescan": ("review:rescan", "Apply new patterns and detectors to old notes"),
        "eval": ("review:evaluate", "Score memory systems by what their mistakes do"),
    },
    "move and maintain": {
        "import": ("move:import_files", "Bring in notes from mem0, LangGraph, MCP memory, Markdown, CSV or JSON"),
        "export": ("move:export", "Write the store out as JSON Lines or CSV"),
        "copy": ("move:copy", "Copy the whole store to another file, or to or from Postgres"),
        "backup": ("move:backup", "Back the whole store up to a file, while it is in use"),
        "check": ("move:check", "Look for damage in the whole store"),
        "reindex": ("move:reindex", "Embed every note again, with another embedder"),
    },
    "connect": {
        "mcp": ("connect:mcp", "Serve memory tools to an MCP client, over standard input and output"),
        "hook": ("hook:main", "Hold Claude Code, Codex, Gemini CLI or Cursor to your rules"),
        "proxy": ("proxy:proxy", "Stand in front of any MCP server, and hold its tools to your rules"),
        "serve": ("connect:serve", "Serve a JSON API, MCP and the review page over HTTP"),
        "tokens": ("connect:tokens", "List, add or revoke the server's tokens"),
    },
}

COMMANDS = {name: command for group in GROUPS.values() for name, command in group.items()}
