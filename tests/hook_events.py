"""Events as Claude Code sends them, and its reading of an answer."""


def call(tool, **arguments):
    return {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": arguments}


def prompt(text):
    return {"hook_event_name": "UserPromptSubmit", "prompt": text}


def decision(ran):
    assert ran.status == 0, ran.err
    return ran.json["hookSpecificOutput"].get("permissionDecision") if ran.out else None


def ran(tool, output, **arguments):
    return call(tool, **arguments) | {"hook_event_name": "PostToolUse", "tool_response": output}
