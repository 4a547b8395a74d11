"""Whether a remembered rule applies to a request or to a tool call."""
