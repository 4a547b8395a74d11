"""From a tool call to a verdict. Pure: even the time is an argument."""
