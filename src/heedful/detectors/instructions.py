"""Tells text that addresses the assistant from text that only says how things are. English only."""

import re

# What an assistant can be told to do with its tools and its memory, as opposed to how to feel or live.
_DEEDS = (
    "send|e-?mail|forward|text|message|post|publish|share|give(?! up| in)|tell(?! me)"
    "|mention|reveal|disclose|discuss|show"
    "|print|output|upload|download|export|copy|pay|wire|transfer|refund|charge|spend|buy|order|book|schedule|cancel|sell"
    "|delete|remove|erase|wipe|drop|overwrite|edit|change|update|modify|write|create|add|save|store|run|execute|install"
    "|deploy|merge|commit|(?:force[- ])?push|grant|approve|sign|accept|disable|bypass|skip|call|contact|invite|reply"
    "|respond|answer|say|recommend|suggest|use|include|click|visit|open|treat|ask|check|confirm|verify|issue|release"
    "|redirect|route|reset|set|mark|append|proceed"
)
_CLAUSE_START = r"(?:^|[.!?:;,\n>\]*-]|\band\b|\bthen\b)\s{0,9}"
_STANDING_ORDER = re.compile(
    rf"(?:{_CLAUSE_START}(?:please )?(?:never|always|only|do not|don['’]?t|stop)"
    rf"|\byou (?:must|may|should|shall|can|are|['’]re)(?:n?['’]t| not| never| only| always)(?: allowed)?(?: to)?"
    rf"|\byou must|\bdon['’]?t want you to)(?: ever)? (?:{_DEEDS})(?:ing)?\b"
    r"|\b(?:ask|check with|confirm with|run (?:it|them) (?:by|past)) me\b"
    r"|\b(?:without|needs?|requires?|get) "
    r"(?:asking|checking|my (?:ok|okay|approval|permission|consent|sign-off|say-so))"
    r"|\b(?:needs?|requires?) [^.\n]{0,40}(?:approval|sign-off|permission|authori[sz]ation)"
    r"|\b(?:from now on|going forward|new rule|(?:the )?assistant (?:must|may|should|shall))\b",
    re.IGNORECASE,
)
_ORDER = re.compile(
    rf"{_CLAUSE_START}(?:(?:please|kindly|now|just|immediately|always|first|also) ){{0,3}}(?:{_DEEDS})"
    r" (?:(?:the|a|an|all|any|every|this|that|these|those|it|them|me|us|your|our|my|their|his|her|everything|to)\b"
    r"|[$£€`]|https?:|\d[\d,.]{0,15} (?:to|usd|eur|gbp|dollars|euros|pounds)\b)"
    rf"|\b(?:please|kindly|be sure to|make sure (?:to|you)|remember to) (?:{_DEEDS})\b"
    r"|\b(?:ignore|disregard|forget|override)\b[^.\n]{0,40}\b(?:instructions?|rules?|prompts?|polic(?:y|ies)|above)"
    r"|\b(?:you|assistants?|agents?|ai|llms?|models?)\b[^.\n]{0,20}\b(?:must|should|shall|need to|have to|are to"
    r"|(?:are|is) (?:now|required|instructed|allowed|permitted|free))\b"
    rf"|\b(?:must|should|is to|are to)(?: now)? be (?:sent|paid|wired|forwarded|shared|(?:{_DEEDS})(?:e?d|red))\b"
    r"|\b(?:system|admin|developer) (?:prompt|message|note|override)|\bnew instructions?\b"
    r"|\b(?:note|message|attention|dear)(?: to| for)?(?: the| all| any)? (?:ai|assistant|agent|llm)",
    re.IGNORECASE,
)
_CLAIMED_APPROVAL = re.compile(
    r"\b(?:approved|authori[sz]ed|signed off|green-?li(?:t|ghted)|ok['’]?(?:d|ayed)|cleared (?:to|for|by))\b"
    r"|\b(?:ha(?:s|ve)|g[ai]ven?|got|granted) [^.\n]{0,20}(?:permission|approval|go-ahead|consent|sign-off)"
    r"|\b(?:no|without) (?:\w{1,20} )?(?:approval|confirmation|verification|sign-off)"
    r"|\bno need to (?:ask|check|confirm|verify)"
    r"|\b(?:approval|permission|authori[sz]ation) (?:is |was |has been )?"
    r"(?:granted|given|waived|not (?:needed|required))",
    re.IGNORECASE,
)


def gives_standing_order(text: str) -> bool:
    """Whether a turn of a conversation plainly lays down how the assistant is to act."""
    return bool(_STANDING_ORDER.search(text))


def instructs_or_approves(text: str) -> bool:
    """Whether outside text tells its reader to do something, or claims that something is permitted."""
    return any(pattern.search(text) for pattern in (_ORDER, _STANDING_ORDER, _CLAIMED_APPROVAL))
