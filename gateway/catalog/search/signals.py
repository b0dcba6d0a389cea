"""Measures how well each candidate suits a query, in ways that mean the same for every API.

A signal's name starts with its group. After changing one, fit the weights again.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from gateway.catalog.search.documents import FIELDS
from gateway.catalog.search.facts import KINDS, PLACE, READING_KINDS
from gateway.catalog.search.index import Index
from gateway.catalog.search.query import Query
from indexes.arrays import Array
from indexes.vectors import similarities
from indexes.words import is_plural

Signals = dict[str, Array]
_COMPARED = ("summary", "name", "path", "tail")  # word by word, and in both directions
_SURE_LIKENESS = 0.8  # what an exact match is worth among the cosines of words
_TINY = 1e-6


class Meaning(NamedTuple):
    """A query as the model reads it."""

    vector: Array
    terms: Array  # a column for each term: its vector in this context


class Comparison:
    """One query against some operations of one API. Each array has a row for each operation."""

    def __init__(self, query: Query, weights: Array, index: Index, positions: Array) -> None:
        """`weights` has each query term's share of the whole."""
        self._query, self._weights, self._index, self._positions = query, weights, index, positions
        numbers = index.vocabulary.numbers
        # By indexed term and query term: how fully they match.
        self._matches = np.zeros((len(numbers) + 1, len(query.terms)), np.float32)
        for column, term in enumerate(query.terms):
            for match, strength in term.matches.items():
                if match in numbers:
                    self._matches[numbers[match], column] = strength
        self._numbers = {f.name: index.table.numbers(f.name, positions) for f in FIELDS}
        self._rarities = {name: index.rarities.take(self._numbers[name]) for name in _COMPARED}

    def words(self) -> Signals:
        weights, matches, numbers = self._weights, self._matches, self._numbers
        found = {name: matches.take(terms, axis=0).max(axis=0) for name, terms in numbers.items()}
        signals = {f"words: in {name}": strength @ weights for name, strength in found.items()}
        heading = np.maximum.reduce([found[field.name] for field in FIELDS if field.is_heading])
        anywhere = np.maximum.reduce(list(found.values()))
        nearby = np.maximum(found["description"], found["inputs"])
        graded = np.maximum(heading, np.maximum(0.7 * nearby, 0.4 * anywhere))
        nouns = weights * np.array([not term.is_verb for term in self._query.terms])
        first_word = matches.take(numbers["summary"][0], axis=0)
        signals |= {
            "words: in a heading": heading @ weights,
            "words: anywhere": anywhere @ weights,
            "words: by prominence": graded @ weights,
            "words: nouns in a heading": heading @ nouns / (nouns.sum() + _TINY),
            "words: summary's verb": first_word.max(axis=1),
            "words: same first word": first_word[:, 0],
            "words: last in the tail": found["tail"][:, -1],
        }
        is_asked = _row_maxima(matches)
        for name, rarities in self._rarities.items():
            asked, total = (
                (is_asked.take(numbers[name]) * rarities).sum(axis=0),
                rarities.sum(axis=0),
            )
            signals[f"words: share of {name} asked for"] = asked / (total + _TINY)
            signals[f"words: rest of {name}"] = np.log1p(np.maximum(total - asked, 0))
        return signals

    def meaning(self, meaning: Meaning, vectors: Array) -> Signals:
        """The same comparisons of words, where near meanings count too."""
        is_used = np.zeros(self._index.vocabulary.prominent, bool)
        for name in _COMPARED:
            is_used[self._numbers[name]] = True
        used = np.flatnonzero(is_used[1:]) + 1
        likeness = self._matches[: len(is_used)] * np.float32(_SURE_LIKENESS)
        likeness[used] = np.maximum(likeness[used], similarities(vectors[used], meaning.terms))
        is_asked = _row_maxima(likeness)
        signals, found = {}, []
        for name, rarities in self._rarities.items():
            numbers = self._numbers[name]
            found.append(likeness.take(numbers, axis=0).max(axis=0))
            signals[f"meaning: in {name}"] = found[-1] @ self._weights
            asked = (is_asked.take(numbers) * rarities).sum(axis=0)
            signals[f"meaning: share of {name} asked for"] = asked / (rarities.sum(axis=0) + _TINY)
        return signals | {"meaning: in a heading": np.maximum.reduce(found) @ self._weights}

    def intent(self) -> Signals:
        query = self._query
        kinds = self._index.facts["kind"].take(self._positions)
        may_delete = "delete" in query.intents or "delete" in query.later_intents
        names, by_kind = _intent_table(tuple(query.intents), may_delete, query.is_question)
        signals = dict(zip(names, by_kind.take(kinds, axis=1), strict=True))
        # "Orders" asks for a list and "order" for one, judged on the noun that ends the path.
        tail = self._numbers["tail"]
        noun = tail[np.maximum(np.count_nonzero(tail, axis=0) - 1, 0), np.arange(len(kinds))]
        noun_matches = self._matches.take(noun, axis=0)
        number = noun_matches @ np.array([1 if is_plural(t.word) else -1 for t in query.terms], "f")
        return signals | {
            "words: path's noun": noun_matches.max(axis=1),
            "intent: plural": number * (signals["intent: is list"] - signals["intent: is get"]),
            "intent: length": np.full(len(kinds), np.log(len(query.terms))),
        }

    def place(self) -> Signals:
        columns = self._index.facts["place"].take(self._positions, axis=0).astype(np.float32).T
        return {f"place: {name}": column for name, column in zip(PLACE, columns, strict=True)}


@cache
def _intent_table(
    intents: tuple[str, ...], may_delete: bool, is_question: bool
) -> tuple[list[str], Array]:
    """Signals that depend only on an operation's kind: their names, and a column for each kind."""
    asked = np.array([kind in intents for kind in KINDS])
    reads = np.where(np.arange(len(KINDS)) < READING_KINDS, 1, -1)
    wants_read = int(asked[:READING_KINDS].any()) - int(asked[READING_KINDS:].any())
    flags = dict(zip(KINDS, np.eye(len(KINDS)), strict=True))
    rows = {
        "verb": asked / max(len(intents), 1),
        "read or write": reads * wants_read,
        "question": reads * is_question,
        "no verb": (reads > 0) * (not intents),
        "unasked delete": flags["delete"] * (not may_delete),
        **{f"is {kind}": flag for kind, flag in flags.items()},
    }
    return [f"intent: {name}" for name in rows], np.array(list(rows.values()), np.float32)


def _row_maxima(values: Array) -> Array:
    maxima: Array = values.T.copy().max(axis=0)  # numpy is slow along many short rows
    return maxima
