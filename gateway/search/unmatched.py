"""Finds the words of a query that its hits do not have, so that a result can say so."""

import re
from collections.abc import Sequence

from gateway.search.candidates import Place
from gateway.search.documents import FIELDS
from gateway.search.query import Query, Term
from indexes.words import terms

_EVERY_FIELD = [field.name for field in FIELDS]
_WORTH_NAMING = re.compile(r"[\w-]{3,}")


def lacking(query: Query, shown: Sequence[Place]) -> list[str]:
    """The words, as they were typed, that no hit has even as a synonym."""
    if not query.is_short:  # a long one has many words that say nothing of the operation
        return []
    matches: dict[str, set[str]] = {}
    for term in _telling(query):  # one word, such as "2fa", may have several
        matches.setdefault(term.typed, set()).update(term.matches)
    return [
        typed
        for typed, wanted in matches.items()
        if _WORTH_NAMING.fullmatch(typed) and not _has_any(shown, wanted)
    ]


def respelt(query: Query, shown: Sequence[Place]) -> dict[str, str]:
    """Only into words that a hit has, since no other has shaped the result."""
    return {
        said: meant
        for said, meant in query.respelt.items()
        if all(_has_any(shown, {term}) for term in terms(meant))
    }


def _telling(query: Query) -> list[Term]:
    """Its terms but for the verb. A later word that could be one, as "draft" could, seldom is."""
    verb = next((term for term in query.terms if term.is_verb), None)
    # In a script without spaces, a term is any two characters and seldom a word.
    return [t for t in query.terms if t is not verb and not t.is_minor and t.typed.isascii()]


def _has_any(places: Sequence[Place], wanted: set[str]) -> bool:
    return any(wanted & view.index.terms_in(_EVERY_FIELD, position) for view, position in places)
