"""Tells from an operation's method and wording whether it reads, writes or destroys.

A wrong "read" is the costly mistake, so only a safe method is ever a read. The config's `effects`
covers searches that are sent as a POST.
"""

import re
from functools import lru_cache

from gateway.model.operation import Effect
from gateway.model.prose import clean, snake_case


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_SAFE_METHODS = _set("GET HEAD OPTIONS QUERY")
_READ_VERBS = _set(
    "get list read retrieve fetch search find show describe view lookup query count watch check "
    "download export return browse preview"
)
_DESTRUCTIVE_VERBS = _set(
    "delete remove destroy purge revoke cancel merge uninstall exec wipe erase drop truncate prune "
    "terminate kill kick ban evict eviction reset rollback revert overwrite expire void redact "
    "invalidate deactivate deregister unregister deprovision decommission retire shutdown reboot "
    "clear flush discard regenerate rotate unenroll offboard "
    "charge pay capture refund reverse transfer payout withdraw disburse purchase buy"
)
_WRITE_VERBS = _set(
    "create add set update edit put modify change rename move copy insert save upload import send "
    "post publish push open close start stop restart pause resume run execute trigger enable "
    "disable activate approve reject accept decline invite join leave share connect disconnect "
    "attach detach subscribe unsubscribe register assign unassign lock unlock archive unarchive "
    "restore submit confirm toggle logout signout exchange request complete completed failed "
    "proxy portforward mark install grant follow unfollow block unblock write"
)
_CREATE_VERBS = _set("create add make new issue initiate send submit post")
# Making or confirming one of these moves money.
_MONEY = _set(
    "charge payment refund payout transfer reversal withdrawal disbursement topup purchase capture "
    "debit"
)
_MONEY_COMPOUNDS = (("payment", "intent"), ("top", "up"))
_PLACEHOLDER = re.compile(r"\{[^}]*\}|\([^)]*\)|\.(?:json|xml)$")


def http_effect(method: str, path: str, identifier: str, summary: str) -> Effect:
    if method == "DELETE":
        return Effect.DESTRUCTIVE
    tail, ends_in_id = _tail(path)
    named = _action_words(identifier)
    said = _stem(next(iter(_words(clean(summary[:200])[:30].partition(" ")[0])), ""))
    if method in _SAFE_METHODS:
        return _effect_of_get(() if ends_in_id else tail, named, said)
    if _first_verb(named) in _DESTRUCTIVE_VERBS and not _opens_with_noun(named, path, ends_in_id):
        return Effect.DESTRUCTIVE
    if said in _DESTRUCTIVE_VERBS:
        return Effect.DESTRUCTIVE
    if not ends_in_id and _first_verb(tail) in _DESTRUCTIVE_VERBS and said not in _READ_VERBS:
        # "capture", "reset-password" and "force-cancel" act; "merge-settings" is only a name.
        if len(tail) == 1 or (method == "POST" and said not in _WRITE_VERBS):
            return Effect.DESTRUCTIVE
    confirms = tail == ("confirm",) and not _MONEY.isdisjoint(map(_stem, _words(path)))
    makes = method == "POST" and not ends_in_id and _is_money(tail) and said not in _READ_VERBS
    return Effect.DESTRUCTIVE if confirms or makes else Effect.WRITE


def effect_of_name(name: str) -> Effect:
    """For protocols whose only hint is a name such as `DeleteNamespace` or `listOrders`."""
    words = _words(name)
    verb = _first_verb(words)
    if words and words[0] in _READ_VERBS and "or" not in words and "and" not in words:
        return Effect.READ
    moves_money = (verb in _CREATE_VERBS or verb == "confirm") and (
        _is_money(words) or _is_money(words[:-1])
    )
    ends_in_one = verb not in _WRITE_VERBS | _READ_VERBS or words[-1] in ("delete", "cancel")
    if verb in _DESTRUCTIVE_VERBS or moves_money:
        return Effect.DESTRUCTIVE
    destroys = ends_in_one and not _DESTRUCTIVE_VERBS.isdisjoint(words)
    return Effect.DESTRUCTIVE if destroys else Effect.WRITE


def _effect_of_get(tail: tuple[str, ...], named: tuple[str, ...], said: str) -> Effect:
    """A GET acts if it is named after an action and nothing says that it only reads."""
    if named[:1] == ("connect",):  # opens a tunnel, through which anything can be done
        return Effect.DESTRUCTIVE if {"exec", "attach"} & set(named) else Effect.WRITE
    verb = _first_verb(tail) if tail and tail[-1] not in ("request", "requests") else ""
    verb = verb or (tail[0] if len(tail) == 1 else "")
    if said in _READ_VERBS or not _READ_VERBS.isdisjoint(tail):
        return Effect.READ
    if said in _DESTRUCTIVE_VERBS and (said in tail or said in named):
        return Effect.DESTRUCTIVE
    if said in _WRITE_VERBS and (said in tail or said in named):
        return Effect.WRITE
    # An id made from the method and the path ("get_logout") says nothing of its own.
    if _first_verb(named) in _READ_VERBS and (len(tail) != 1 or said not in _WRITE_VERBS):
        is_plain_action = len(tail) == 1 and verb in _UNAMBIGUOUS_VERBS and named[0] == "get"
        if not is_plain_action:
            return Effect.READ
    acts = len(tail) == 1 or said in _WRITE_VERBS or verb in _UNAMBIGUOUS_VERBS
    if acts and verb in _DESTRUCTIVE_VERBS:
        return Effect.DESTRUCTIVE
    if (acts and verb in _WRITE_VERBS) or (said in _ACTING_SUMMARIES and not named[:1] == ("get",)):
        return Effect.WRITE
    return Effect.READ


# Verbs that are hardly ever the name of a thing.
_UNAMBIGUOUS_VERBS = _set(
    "delete remove destroy purge revoke cancel uninstall exec wipe erase terminate kill deactivate "
    "create add enable disable activate unsubscribe logout signout send restart reboot"
)
_ACTING_SUMMARIES = _set("exchange create send")


@lru_cache(maxsize=4096)
def _words(text: str) -> tuple[str, ...]:
    return tuple(filter(None, snake_case(text).split("_")))


def _tail(path: str) -> tuple[tuple[str, ...], bool]:
    """The words of the path's last name, and whether an id follows it."""
    address, _, suffix = path.replace("#", "?").partition("?")
    if action := re.search(r"(?:Action|Target)=(?:[\w.]*\.)?(\w+)", suffix):
        return _words(action[1]), False
    segments = [_PLACEHOLDER.sub("", part) for part in address.strip("/").split("/")]
    last = next((part for part in reversed(segments) if part.strip(".:")), "")
    return _words(re.split(r"[.:]", last.strip(".:"))[-1]), not segments[-1].strip(".:")


def _action_words(identifier: str) -> tuple[str, ...]:
    """`repos/delete-file` and `users.drive.wipe` name their action last."""
    return _words(re.split(r"[./:]", identifier)[-1])


def _first_verb(words: tuple[str, ...]) -> str:
    known = (w for w in words if w in _READ_VERBS or w in _WRITE_VERBS or w in _DESTRUCTIVE_VERBS)
    return next(known, "")


def _opens_with_noun(named: tuple[str, ...], path: str, ends_in_id: bool) -> bool:
    """In `transfer_update` or `mergeRequestsApprove`, the first verb is really the subject."""
    later = named[named.index(_first_verb(named)) + 1 :]
    return bool(later) and later[-1] in _WRITE_VERBS - {"request", "run", "invite", "share", "post"}


def _is_money(words: tuple[str, ...]) -> bool:
    stems = tuple(map(_stem, words))
    return bool(stems) and (stems[-1] in _MONEY or stems[-2:] in _MONEY_COMPOUNDS)


def _stem(word: str) -> str:
    """ "Cancels" is "cancel", and "refunds" is "refund"."""
    if word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith(("ches", "shes")):
        return word[:-2]
    return word if word.endswith("ss") else word.removesuffix("s")
