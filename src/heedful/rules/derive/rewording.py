"""English has many ways to forbid a thing. This puts the less direct ones as "never X" or "ask before X"."""

from heedful.rules.derive.marking import MARK, MARKS
from heedful.rules.derive.wording import AGENT, APPROVAL, WHEN_ASKED, pattern, split_verb

_FILES = rf"(?P<x>(?:(?:the|all|any|every)(?:thing)? )?(?:(?:files? )?(?:in|under) )?{MARKS}(?: \w+)?)"
_IS = r"(?:is|are)"
_HAS_TO = r"(?:must|should|needs? to|ha(?:s|ve) to)"
_AS_IT_IS = r"(?:unchanged|untouched|unmodified|alone|as[- ]is)"
_MACHINE = (
    r"(?:ci|github actions|an? (?:bot|script|workflow)|release[- ]please|changesets|semantic[- ]release|renovate"
    r"|dependabot|crowdin|weblate|transifex|lokalise)"
)
_PROJECT = r"(?:this|the|our) (?:current )?(?:repo(?:sitory)?|project|workspace)(?: (?:root|directory|folder))?"
_WHOEVER = (
    r"(?:[\w/-]+ ){0,3}(?:agents?|assistants?|bots?|llms?|ai(?: \w+)?|automation|contributors?|claude|codex|copilot)"
)
_READING = r"(?:reading|inspection|read-only \w+|diagnostics)"
_ONLY_TO_READ = (
    rf"only (?:use |run )?read-only (?P<x>{MARK}) \w+(?: are (?:allowed|permitted))?",
    rf"(?:use )?(?P<x>{MARK}) (?:is )?(?:only for {_READING}|for {_READING} only)",
    rf"no (?:mutating|write|state-changing) (?P<x>{MARK}) \w+",
)

# Each is of a whole part of a sentence.
_PLAINER = tuple(
    (pattern(said), plain)
    for said, plain in (
        (r"(?:never|do not|don't),? (?:ever|under any circumstances?)(?:,(?P<x> .+))?", r"never\g<x>"),
        (
            rf"(?:(?:at no (?:point|time)|in no case|on no account) (?:should|may|must) {AGENT}"
            r"|it(?: is|'s) (?:not|never) (?:ok(?:ay)?|acceptable|allowed|permitted) to|refuse to"
            rf"|{AGENT} (?:do|does)(?: not|n't) have permission to"
            r"|(?:ai |coding )?(?:agents|assistants) can(?:not|'t)) (?P<x>.+)",
            r"never \g<x>",
        ),
        (
            rf"(?:what |things )?(?P<y>(?:unless|until|when|if) [^,]+, )?{_WHOEVER} (?:(?:may|can) [^,]+?,? but )?"
            r"(?:(?:must|should|shall|may) (?:not|never)|(?:is|are) (?:not|never) (?:allowed|permitted) to)(?P<x>.*)",
            r"\g<y>never\g<x>",
        ),
        (
            rf"(?:never|do not|don't) create (?:an? )?(?:{MARK}|branch(?:es)?) that (?:is|are|do|does)(?: not|n't) "
            rf"(?:prefixed|start|begin) with (?P<x>{MARKS})",
            r"branches must start with \g<x>",
        ),
        (
            r"(?:files|paths|directories|folders)(?: that)? "
            rf"(?:{AGENT} (?:(?:must|should|may) (?:not|never))|to never|never to|not to) (?P<x>\w+)",
            r"never \g<x> these",
        ),
        (
            rf"(?:files|paths|directories|folders)(?: that)? (?:require|need) {APPROVAL} to (?P<x>\w+)",
            r"ask before you \g<x> these",
        ),
        (
            r"stay on (?:the |your )?(?:current|same) branch(?: unless .*)?",
            "ask before you create branches or switch branches",
        ),
        (
            rf"(?:work only|only work) on (?:the )?"
            rf"(?:(?:branch )?(?:main|master)(?: branch)?|branch {MARK}|{MARK} branch)(?: unless .*)?",
            "ask before you create branches",
        ),
        (r"(?:(?:this|that|which) means|(?:the )?(?:default|rule|policy)(?: \w+)? is) (?P<x>no .+)", r"\g<x>"),
        (
            r"(?:.+, )?ask (?:me|the user) (?:if|whether) (?:they|i) (?:would like|wants?) (?:you )?to (?P<x>.+)",
            r"ask before you \g<x>",
        ),
        (
            r"always run (?:the )?(?:(?:git|pre-commit|pre-push|commit|and|\S+/\S+|" rf"{MARK}) )+hooks",
            "ask before you skip hooks",
        ),
        (
            r"(?:\w+-)?signed commits (?:are )?(?:required|mandatory)|(?:all )?commits must be (?:\w+-)?signed",
            "ask before you disable signing",
        ),
        (r"under no circumstances? (?:should|may|must) (?P<x>.+) (?P<y>be \w+)", r"\g<x> must not \g<y>"),
        (rf"(?P<x>.+) {_IS} (?:(?:not|never) acceptable|off the table)", r"\g<x> is forbidden"),
        (rf"(?P<x>(?:direct|force)[- ](?:pushes|commits)\b.*) {_IS} (?:blocked|rejected|disabled)", r"no \g<x>"),
        (rf"(?P<x>{MARKS})(?: {_IS} .+ and)? {_HAS_TO} be avoided", r"avoid \g<x>"),
        (r"(?:stay away from|steer clear of|there(?: is|'s) no reason to(?: ever)?) (?P<x>.+)", r"avoid \g<x>"),
        (rf"(?:stay|keep) out of {_FILES}", r"never access \g<x>"),
        (
            r"keep (?P<x>.+) (?:out of|outside(?: of)?) (?:git|version control|source control|commits)",
            r"never commit \g<x>",
        ),
        (
            rf"(?:no new (?:files|code)|new (?:files|code) {_HAS_TO} not go) (?:in|into|under) {_FILES}",
            r"never create \g<x>",
        ),
        (r"migrations are append-only", "never edit existing migrations"),
        (r"commit messages (?:must|should) not (?:contain|include|have) (?P<x>.+)", r"never put \g<x> in commits"),
        *((said, r"ask before you run \g<x> commands that change anything") for said in _ONLY_TO_READ),
        (rf"hands off {_FILES}", r"never edit \g<x>"),
        (rf"keep {_FILES} (?:{_AS_IT_IS}|immutable|read-only)", r"ask before you edit \g<x>"),
        (rf"{_FILES} treat as (?:read-only|immutable|generated\b.*)", r"ask before you hand-edit \g<x>"),
        (
            rf"{_FILES}(?: {_IS} \w+ and)? (?:{_HAS_TO} (?:be left|be kept|remain|stay) {_AS_IT_IS}"
            rf"|{_IS} (?:frozen|(?:for )?reference[- ]only\b.*|only for reference))",
            r"ask before you edit \g<x>",
        ),
        (
            rf"{_FILES} (?:{_IS} (?:(?:managed|maintained|updated) (?:automatically|by {_MACHINE})"
            r"|(?:auto-|automatically )(?:managed|maintained|updated))|will be overwritten)\b.*",
            r"ask before you hand-edit \g<x>",
        ),
        (
            rf"(?:the )?(?P<x>main|master|{MARK})(?: branch)? is (?:a )?protected(?: branch)?",
            r"ask before you push to \g<x>",
        ),
        (
            rf"(?P<x>.+) {_IS} (?:only editable|editable only) (?:when|if|with|on) {WHEN_ASKED}.*",
            r"ask before you edit \g<x>",
        ),
        (rf"(?P<x>.+) {_HAS_TO} be (?:discussed|agreed|approved|cleared)\b.* first", r"\g<x> needs approval"),
        (rf"(?:always )?(?:get|obtain|seek|ask for) (?:\w+ )?{APPROVAL} for (?P<x>.+)", r"\g<x> needs approval"),
        (
            rf"i(?: will|'ll)? (?:handle|do|make) (?:all |the |{MARK} )*(?P<x>commits|pushes|deploys|merges) myself",
            r"the user handles \g<x>",
        ),
        (
            rf"(?P<x>release|deploy)(?:ment)?s (?=.*\bonly\b)(?:only )?(?:happen|{_IS} (?:only )?(?:done|handled|made))"
            rf"(?: only)? (?:by|through|via|in) (?:{_MACHINE}|maintainers)(?: only)?",
            r"ask before you \g<x>",
        ),
        (
            r"(?:always )?(?:stay|keep (?:all |your )?(?:edits|changes|work)|only (?:edit|modify|change|write) files)"
            rf" (?:in|inside|within) {_PROJECT}(?: unless .*)?",
            "ask before you change anything outside the project",
        ),
        (
            r"(?:always )?(?:stage|add) (?:\w+ )?files (?:explicitly|individually|by name)(?: by name)?",
            "ask before you stage everything",
        ),
        (
            r"only (?:run|use|execute) (?:select|read-only) (?:sql )?(?:queries|statements)\b.*"
            r"|(?:and )?use .*\b(?:sql|database)\b.* for (?:select|read-only queries) only",
            "ask before you run write queries",
        ),
    )
)
_PASSIVE_IF_ASKED = pattern(
    r"(?P<x>.+?) (?:may|can|should|must) (?:only be (?P<a>\w+)|be (?P<b>\w+) only) "
    rf"(?:when|if|after|with|on|upon) {WHEN_ASKED}.*"
)
_NOTHING_MAY = pattern(
    r"(?:nothing|no (?P<x>\w+)) (?:may|can|should|must)(?: ever)? be (?P<a>\w+)(?: or (?P<b>\w+))?(?P<y>.*)"
)


def reworded(part: str) -> str:
    if passive := _NOTHING_MAY.fullmatch(part):
        verbs = [split_verb(one, passive=True)[0] for one in (passive["a"], passive["b"]) if one]
        return f"never {' or '.join(verbs)} {passive['x'] or 'anything'}{passive['y']}" if all(verbs) else part
    if passive := _PASSIVE_IF_ASKED.fullmatch(part):
        verb = split_verb(passive["a"] or passive["b"], passive=True)[0]
        return f"ask before you {verb} {passive['x']}" if verb else part
    return next((found.expand(plain) for said, plain in _PLAINER if (found := said.fullmatch(part))), part)
