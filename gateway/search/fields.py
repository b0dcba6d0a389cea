"""Names the field through which an operation does what a query asks."""

from collections.abc import Iterator

from gateway.search.documents import Fields
from gateway.search.index import Index
from gateway.search.query import Query, Term
from gateway.words import verbs
from indexes.words import terms

# "Create" does not ask for `created_at`.
_PLAIN_VERBS = verbs.PLAIN_READS | set(verbs.KIND_OF_WRITE)
_SAME_WORD = 0.9  # a weaker match is only a related word
_LEAST_FIT = 0.5  # half of a name's own words, or one of its values


def asked_for(query: Query, index: Index, position: int) -> str:
    """The field that has words of the query which the operation's headings lack, if any."""
    said = [term for term in query.terms if not (term.is_minor or term.word in _PLAIN_VERBS)]
    in_headings = index.terms_in(("summary", "name", "path", "tags"), position)
    lacking = [each for each in map(_spellings, said) if each.isdisjoint(in_headings)]
    if not lacking:
        return ""
    wanted = index.terms_in(("inputs", "outputs"), position) & set().union(*lacking)
    if not wanted:
        return ""
    best, best_fit = "", 0.0
    for name, values in _likely(index.fields_of(position), wanted):
        in_name, in_values = set(terms(name)), set(terms(values))
        # `due_on` fits "due" better than `due_date_reminder` does.
        fit = len(wanted & in_name) ** 2 / (len(in_name - in_headings) or 1)
        fit += len(wanted & in_values) / 2
        if fit > best_fit:
            best, best_fit = name, fit
    return best if best_fit >= _LEAST_FIT else ""


def _spellings(term: Term) -> set[str]:
    return {match for match, strength in term.matches.items() if strength > _SAME_WORD}


def _likely(fields: Fields, wanted: set[str]) -> Iterator[tuple[str, str]]:
    """The names, with their values, that may hold a wanted term. Stemming all would be slow."""
    starts = [term[:-1] for term in wanted]  # a stem's last letter may not be its word's
    for name, values in (*fields.taken, *((name, "") for name in fields.given)):
        text = f"{name} {values}".lower()
        if not text.isascii() or any(start in text for start in starts):
            yield name, values
