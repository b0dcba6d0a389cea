"""Finds the words of a query that its hits do not have, so that a result can say so."""

from collections.abc import Sequence

from gateway.search.candidates import Place
from gateway.search.documents import FIELDS
from gateway.search.query import Query, Term
from indexes.words import terms

_EVERY_FIELD = [field.name for field in FIELDS]


def lacking(query: Query, shown: Sequence[Place]) -> list[str]:
    """The words, as they were typed, that no hit has even as a synonym."""
    if not query.is_short:  # a long one has many words that say nothing of the operation
        return []
    as_typed = {word: said for said, meant in query.respelt.items() for word in meant.split()}
    absent = (term.word for term in _telling(query) if not _has_any(shown, set(term.matches)))
    return list(dict.fromkeys(as_typed.get(word, word) for word in absent))


def respelt(query: Query, shown: Sequence[Place]) -> dict[str, str]:
    """Only into words that a hit has. Another may come from an operation that is hidden."""
    return {
        said: meant
        for said, meant in query.respelt.items()
        if all(_has_any(shown, {term}) for term in terms(meant))
    }


def _telling(query: Query) -> list[Term]:
    """Its terms but for the verb. A later word that could be one, as "draft" could, seldom is."""
    verb = next((term for term in query.terms if term.is_verb), None)
    # In a script without spaces, a term is any two characters and seldom a word.
    return [t for t in query.terms if t is not verb and not t.is_minor and t.word.isascii()]


def _has_any(places: Sequence[Place], wanted: set[str]) -> bool:
    return any(wanted & view.index.terms_in(_EVERY_FIELD, position) for view, position in places)
