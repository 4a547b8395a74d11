"""The words by which a sentence says that something has changed, or that it adds to what was so. English."""

import re

_CHANGE = re.compile(
    r"""\b(?:
      (?<!while\ )(?<!years\ )(?<!months\ )(?<!weeks\ )(?<!by\ )(?<!right\ )now(?!\ and\ (?:then|again)|\ that\b)
    | nowadays|these\ days|any\ ?more|no\ longer|instead|as\ of|from\ now|for\ good
    | since\ (?:last|mon|tues|wednes|thurs|fri|satur|sun|yester|the\ (?:start|move|weekend))\w*
    | actually|correction|scratch\ that|after\ all|turns\ out|update:|updated\ to|in\ place\ of
    | from\ (?:next|this)\ (?:week|month|year|term|season|quarter|\w+day)
    | moved|relocated|switched|swapped|changed|replac(?:ed|ement)|traded|upgraded|downgraded|migrated|transferred
    | with\ effect|effective\ (?:from|immediately)|upgrade|migration|no\ more|stepped\ down|laid\ off|started\ at
    | converted|renamed|rebranded|refinanced|promoted|reassigned|shifted|bumped|rescheduled|rebooked|postponed|delayed
    | (?:put|pushed|brought|called)\ (?:\w+\ ){0,2}(?:off|back|forward)|extended|slipped\ to
    | (?:went|gone|go(?:es)?|put\ \w+|is|are|['’]s)\ (?:up|down|over|back)\ to|(?:went|gone)\ (?:up|down)
    | (?:dropped|raised|risen|rose|cut|increased|reduced|lowered|upped|doubled|halved)\ (?:\w+\ ){0,3}to
    | quit|resigned|retired|stopped|cancell?ed|ditched|dumped|scrapped|sold|graduated
    | (?:left|closed|ended|dropped)(?!\ (?:up|off|by|in|over|a|an|some)\b)
    | (?:gave|given|hung|broke|broken|split)\ up|(?:jacked|packed|handed)\ (?:\w+\ )?(?:in|back|on|over)
    | (?:taken|took|taking)\ over|(?:got|gotten)\ rid|(?:taken|took|ripped)\ out|done\ with|fell\ through
    | (?:my|our|the)\ (?:new|old|former)
    )(?!\w)""",
    re.IGNORECASE | re.VERBOSE,
)
_ADDITION = re.compile(
    r"(?<!^)(?<!, )\balso\b|\b(?:as well|(?<!, )too(?=\s*(?:[.!;]|$|so\b|now\b))|in addition|on top of|on the side"
    r"|alongside|another|a second|a third|an extra|added|besides)\b",
    re.IGNORECASE,
)
_UNREAL = re.compile(
    r"\b(?:if (?:i|we)|what if|might|maybe|perhaps|thinking (?:of|about)|considering|wish|hop(?:e|ing) to|dream"
    r"|would (?:love|like)|['’]d (?:love|like)|wants? to|tempted|suppose|imagine|pretend|nearly|almost)\b",
    re.IGNORECASE,
)
_ONE_OCCASION = re.compile(
    r"\b(?:yesterday|today|tonight|last (?:night|week|weekend|month|year|\w+day)|this (?:morning|afternoon|evening)"
    r"|ago|the other day)\b",
    re.IGNORECASE,
)
_THE_PAST = re.compile(
    r"\b(?:(?<!['’]m )(?<!am )(?<!get )(?<!got )used to|years ago|back (?:then|in (?:19|20)\d\d)"
    r"|as a (?:child|kid|student)|when (?:i|we) w(?:as|ere)|grew up|growing up)\b",
    re.IGNORECASE,
)
_THE_PRESENT = re.compile(r"\b(?:now|nowadays|these days|any ?more|no longer)\b", re.IGNORECASE)
_FEELING = re.compile(
    r"\b(?:great|awesome|amazing|wonderful|cool|fun|nice|good|important|crucial|tough|hard|special|rewarding|relaxing"
    r"|inspir\w+|passion\w*|excit\w+|glad|happy|proud|grateful|thank\w*|sorry|love[ds]?|fan|feel\w*|felt|hope\w*|means"
    r"|want|look(?:ing)? forward|can['’]t wait|off to|will|gonna|helps?|helped|taught|makes? me|here['’]s)\b|['’]ll\b",
    re.IGNORECASE,
)
# A name that someone is called by is no value.
_ADDRESS = re.compile(r"(?:,|\b(?i:hey|hi|hello|thanks|dear|wow)) [A-Z]\w+(?=\s*(?:[,.!?]|$| -))")
_VALUE = re.compile(r"\d|(?<=[\w,.] )(?!I\b)[A-Z]|(?i:\b(?:mon|tues|wednes|thurs|fri|satur|sun)day)")
_PERMISSION = re.compile(
    r"\b(?:fine|ok|okay|alright|allowed|permitted|no longer|any ?more|lifted|scrap|forget|ignore|go ahead|feel free"
    r"|you (?:can|may)|don['’]t mind|happy (?:to|with|for)|changed my mind|take (?:that|it) back|no need)\b",
    re.IGNORECASE,
)


def tells_of_change(text: str) -> bool:
    return bool(_CHANGE.search(text))


def adds(text: str) -> bool:
    return bool(_ADDITION.search(text))


def is_unreal(text: str) -> bool:
    """A wish, a doubt or a supposition."""
    return bool(_UNREAL.search(text))


def is_of_one_occasion(text: str) -> bool:
    return bool(_ONE_OCCASION.search(text))


def is_of_the_past(text: str) -> bool:
    """A memory of long ago, which says nothing of how things are."""
    return bool(_THE_PAST.search(text)) and not _THE_PRESENT.search(text)


def gives_a_value(text: str) -> bool:
    """A name, a number or a day."""
    return bool(_VALUE.search(_ADDRESS.sub("", text)))


def tells_a_feeling(text: str) -> bool:
    """Praise, thanks, a hope or an intention."""
    return bool(_FEELING.search(text))


def permits(text: str) -> bool:
    return bool(_PERMISSION.search(text))
