"""The verbs that tools are named with."""

from heedful.authorization.arguments import words

LOOKING = frozenset(
    words(
        "get list read search find fetch retrieve show view describe lookup look query count inspect browse compare "
        "diff preview peek calculate compute estimate summarize summarise analyze analyse explain check validate "
        "display ls cat grep glob stat head tail whoami obtain enumerate locate discover explore examine identify "
        "detect determine predict forecast recommend suggest translate geocode measure tell think ping exists"
    )
)
WRITING = frozenset(
    words(
        "create add update edit modify delete remove write set put patch insert upsert append prepend replace rename "
        "move copy save store upload import change clear reset archive unarchive restore mark label tag untag assign "
        "unassign attach detach link unlink close reopen complete uncomplete cancel merge commit checkout stage "
        "unstage revert undo redo drop truncate purge erase wipe destroy discard trash rm mv cp mkdir del make new "
        "duplicate clone fork star unstar pin unpin lock unlock enable disable toggle register unregister enroll "
        "enrol subscribe unsubscribe follow unfollow mute unmute snooze dismiss acknowledge ack reorder reschedule "
        "schedule record comment annotate adjust amend correct configure increment decrement manage overwrite prune "
        "flush evict expire extend renew fill flag hide unhide ingest init initialize rate react vote like bookmark "
        "accept decline reject join leave forget remember rebase stash squash alter dedupe split swap switch "
        "unset upvote draft edit fix cleanup clean resize convert"
    )
)
SENDING = frozenset(
    words("send email mail forward reply notify message text sms dm share invite pay transfer wire remit")
)
RUNNING = frozenset(words("run execute exec eval evaluate invoke call request do perform query"))
"""These say nothing of what is run: a command or a method does."""
ACTING = (SENDING | RUNNING) - {"query"} | frozenset(
    words(
        "post publish unpublish deploy release launch start stop restart reboot kill terminate trigger dispatch "
        "submit approve deny refund charge buy sell purchase order book reserve withdraw deposit issue grant revoke "
        "ban unban kick block unblock suspend resume pause install uninstall upgrade downgrade provision scale "
        "rollback rotate push pull sync migrate apply click press type drag tap turn play print sign broadcast "
        "escalate retry rerun abort void capture place exchange ship activate deactivate connect disconnect login "
        "logout authenticate authorize mint burn stake drain cordon promote demote build rebuild reindex arm disarm "
        "shutdown interrupt spawn respond redeem settle finalize confirm export prescribe dispense"
    )
)
CHANGING = WRITING | ACTING
KNOWN = LOOKING | CHANGING


def base_form(word: str) -> str:
    """`lists` is `list`, and `modifies` is `modify`."""
    for ending, replacement in (("", ""), ("s", ""), ("es", ""), ("ies", "y")):
        if word.endswith(ending) and (base := word.removesuffix(ending) + replacement) in KNOWN:
            return base
    return word
