"""Measures how well each candidate suits a query, in ways that mean the same for every API.

A signal's name starts with its group. After changing one, fit the weights again.
"""

from functools import cache

import numpy as np

from gateway.search.documents import FIELDS
from gateway.search.facts import KINDS, PLACE, READING_KINDS
from gateway.search.index import Index
from gateway.search.query import Query
from indexes.arrays import Array

Signals = dict[str, Array]
_COMPARED = ("summary", "name", "path", "tail")  # in both directions
_TINY = 1e-6
_IN_FIELD = [f"words: in {field.name}" for field in FIELDS]
_HEADINGS = sum(field.is_heading for field in FIELDS)  # they come first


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

    def words(self) -> Signals:
        """How much of the query each field has, and how much of each field the query asks for."""
        weights, matches, numbers = self._weights, self._matches, self._numbers
        # By field, operation and query term. One array, since numpy's cost here is by the call.
        found = np.array([matches.take(terms, axis=0).max(axis=0) for terms in numbers.values()])
        heading, anywhere = found[:_HEADINGS].max(axis=0), found.max(axis=0)
        is_verb = np.array([term.is_verb for term in self._query.terms])
        nouns = np.where(is_verb, 0, weights)
        signals = dict(zip(_IN_FIELD, found @ weights, strict=True)) | {
            "words: in a heading": heading @ weights,
            "words: anywhere": anywhere @ weights,
            "words: nouns in a heading": heading @ (nouns / (nouns.sum() + _TINY)),
            "words: verb in a heading": (heading * is_verb).max(axis=1),
        }
        is_asked = matches.T.copy().max(axis=0)  # numpy is slow along many short rows
        for name in _COMPARED:
            rarities = self._index.rarities.take(numbers[name])
            asked = (is_asked.take(numbers[name]) * rarities).sum(axis=0)
            signals[f"words: share of {name} asked for"] = asked / (rarities.sum(axis=0) + _TINY)
        return signals

    def intent(self) -> Signals:
        """How well each operation's kind suits what the query asks to be done."""
        query = self._query
        kinds = self._index.facts["kind"].take(self._positions)
        may_delete = "delete" in query.intents or "delete" in query.later_intents
        names, by_kind = _intent_table(tuple(query.intents), may_delete, query.is_question)
        signals = dict(zip(names, by_kind.take(kinds, axis=1), strict=True))
        return signals | {"intent: length": np.full(len(kinds), np.log(len(query.terms)))}

    def place(self) -> Signals:
        """Where each operation stands in its API, whatever the query."""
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
    neutral = np.zeros(len(KINDS))
    rows = {
        "verb": asked / max(len(intents), 1),
        "read or write": reads * wants_read,
        "question": reads if is_question else neutral,
        "no verb": neutral if intents else reads > 0,
        "unasked delete": neutral if may_delete else flags["delete"],
        **{f"is {kind}": flag for kind, flag in flags.items()},
    }
    return [f"intent: {name}" for name in rows], np.array(list(rows.values()), np.float32)
