"""Gathers the operations that may answer a query, from one API or many, with their signals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

import numpy as np

from gateway.catalog.api import Api
from gateway.search import lexicon
from gateway.search.areas import LARGE_API
from gateway.search.facts import KINDS, READING_KINDS
from gateway.search.index import Index, rarity
from gateway.search.query import Query, QueryReader, clauses
from gateway.search.signals import Comparison, Signals
from gateway.search.spelling import Speller
from gateway.words.versions import is_version_number
from indexes.arrays import Array, highest
from indexes.encoder import Encoder
from indexes.vocabulary import Vocabulary
from indexes.words import words

_APIS_COMPARED = 10
_MINOR_WEIGHT = 0.5
_NAMED, _PERHAPS_NAMED = 9.0, 2.0


@dataclass(frozen=True, eq=False)
class View:
    """The part of one API that may be searched."""

    api: Api
    index: Index
    allowed: Array | None  # a mark for each position; None for all
    wider: "View | None" = None  # all that the caller may see, where a tag narrows that

    def allows(self, position: int) -> bool:
        return self.allowed is None or bool(self.allowed[position])

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """A word that only hidden operations have is treated like one that the API lacks."""
        if self.wider:
            return self.wider.vocabulary
        if self.allowed is None:
            return self.index.vocabulary
        return self.index.vocabulary_of(np.flatnonzero(self.allowed))

    @cached_property
    def speller(self) -> Speller:
        return self.wider.speller if self.wider else Speller(self.vocabulary)

    @cached_property
    def family_sizes(self) -> Array:
        return np.bincount(self.index.facts["family"], self.allowed).astype(np.int32)

    @cached_property
    def spellings(self) -> list[set[str]]:
        """The sets of words, any one of which names the API."""
        found = (
            set(words(text)) for text in (self.api.name, self.api.title, self.api.title.lower())
        )
        distinctive = (
            {w for w in each - lexicon.GENERIC_TITLE if not is_version_number(w)} for each in found
        )
        return list(filter(None, distinctive))


class Place(NamedTuple):
    view: View
    position: int

    @property
    def kind(self) -> str:
        return KINDS[self.view.index.facts["kind"].item(self.position)]

    @property
    def is_read(self) -> bool:
        return self.kind in KINDS[:READING_KINDS]


@dataclass(frozen=True)
class Candidates:
    text: str
    query: Query
    views: Sequence[View]  # all that are in scope
    favour: Mapping[View, float]  # for those that the query names, in logits
    places: list[Place]
    signals: Signals


class Gatherer:
    """Reads one query, then gives its candidates."""

    def __init__(self, text: str, views: Sequence[View], encoder: Encoder | None) -> None:
        """With an encoder, every view's vectors must be finished."""
        self._text, self._views, self._encoder = text, views, encoder
        said = {*words(text), *words(text.lower())}  # "GitHub" is one word or two
        self._favour: dict[View, float] = {}
        api_words: set[str] = set()
        for view in views:
            if naming := {word for each in view.spellings if each <= said for word in each}:
                # To an API called "orders", that word may only be what the query is about.
                proper = {word for word in naming if not view.index.is_path_noun(word)}
                self._favour[view] = _NAMED if proper else _PERHAPS_NAMED
                api_words |= proper
        meant = [view for view in self._favour if self._favour[view] == _NAMED] or views
        is_english = encoder.knows if encoder else lambda _: False
        spellers = [view.speller for view in meant]
        self.query = QueryReader(spellers, is_english, api_words).read(text)
        self._weights = _weights(self.query, meant) if self.query.terms and views else None

    @property
    def has_model(self) -> bool:
        return self._encoder is not None

    def is_easy(self) -> bool:
        """Whether words alone may do. Among very many operations, they fit too many by chance."""
        return self.query.is_short and sum(view.index.size for view in self._views) <= LARGE_API

    def steps(self) -> list["Gatherer"]:
        """One for each step, where the query has several."""
        return [Gatherer(step, self._views, self._encoder) for step in clauses(self._text)]

    def remainder(self, place: Place) -> "Gatherer":
        """For the query's nouns that this operation's headings do not account for."""
        covered = place.view.index.terms_in(("summary", "name", "path"), place.position)
        rest = [
            term.word
            for term in self.query.terms
            if not (term.is_verb or term.is_minor)
            and covered.isdisjoint(term.matches)
            and any(map(place.view.vocabulary.is_prominent, term.matches))
        ]
        return Gatherer(" ".join(rest), [place.view], self._encoder)

    def candidates(self, count: int, *, by_words_alone: bool = False) -> Candidates:
        """Of each API: the best `count` by words and by meaning."""
        query, views, weights = self.query, self._views, self._weights
        places: list[Place] = []
        if weights is None:
            return Candidates(self._text, query, views, self._favour, places, {})
        cosines = {}
        if self._encoder and not by_words_alone:
            meaning = self._encoder.vector(query.sentence)
            cosines = {view: _cosines(view, meaning) for view in views}
        parts = []
        for view in _likeliest(query, views, self._favour, cosines):
            by_words = _by_words(view, query, count)
            by_meaning = _by_meaning(cosines[view], count) if cosines else []
            positions = np.array(list(dict.fromkeys(by_words + by_meaning)), np.intp)
            comparison = Comparison(query, weights, view.index, positions)
            ranks = np.arange(len(positions))
            part = comparison.words() | comparison.intent() | comparison.place()
            part["words: nouns that the API has"] = np.full(len(ranks), _nouns_known(view, query))
            part["words: BM25 rank"] = np.where(ranks < len(by_words), 1 / (3 + ranks), 0)
            if cosines:
                part["meaning: cosine"] = cosines[view].take(positions)
                part["meaning: its area"] = view.index.area_cosines(meaning, positions)
            places += [Place(view, position) for position in positions.tolist()]
            parts.append(part)
        signals = parts[0]
        if len(parts) > 1:
            signals = {name: np.concatenate([part[name] for part in parts]) for name in signals}
        if cosines and places:
            cosine = signals["meaning: cosine"]
            signals["meaning: behind the best"] = cosine - cosine.max()
            signals["meaning: its area"] -= signals["meaning: its area"].max()
        return Candidates(self._text, query, views, self._favour, places, signals)


def _cosines(view: View, meaning: Array) -> Array:
    """By position; -1 where it is not allowed."""
    values = view.index.cosines(meaning)
    return values if view.allowed is None else np.where(view.allowed, values, np.float32(-1))


def _weights(query: Query, views: Sequence[View]) -> Array:
    """Rarity is judged over all the APIs together, which makes their scores comparable."""
    counts = np.zeros(len(query.terms), np.float32)
    for at, term in enumerate(query.terms):
        spellings = [match for match, strength in term.matches.items() if strength > 0.9]
        counts[at] = sum(max(map(v.vocabulary.count, spellings), default=0) for v in views)
    weights = rarity(counts, sum(view.index.size for view in views))
    weights[[term.is_minor for term in query.terms]] *= _MINOR_WEIGHT
    shares: Array = weights / weights.sum()
    return shares


def _nouns_known(view: View, query: Query) -> float:
    """The share of the query's nouns that some heading in the API has."""
    is_prominent = view.vocabulary.is_prominent
    known = [
        max(
            (strength for match, strength in term.matches.items() if is_prominent(match)), default=0
        )
        for term in query.terms
        if not (term.is_verb or term.is_minor)
    ]
    return fmean(known or [1])


def _likeliest(
    query: Query,
    views: Sequence[View],
    favour: Mapping[View, float],
    cosines: Mapping[View, Array],
) -> Sequence[View]:
    """The few APIs that are worth a close look."""
    if len(views) <= _APIS_COMPARED:
        return views

    def promise(view: View) -> float:
        by_meaning = 3 * cosines[view].max() if cosines else 0
        return float(_nouns_known(view, query) + by_meaning + favour.get(view, 0))

    return sorted(views, key=promise, reverse=True)[:_APIS_COMPARED]


def _term_weights(view: View, query: Query) -> dict[str, float]:
    """What the engine is asked for: each indexed term that the query matches, and its boost."""
    weights: dict[str, float] = {}
    numbers, rarities = view.vocabulary.numbers, view.index.rarities
    for term in query.terms:
        known = [
            (m, strength, rarities.item(numbers[m]))
            for m, strength in term.matches.items()
            if m in numbers
        ]
        # BM25 would let a rare synonym outweigh the common word that was said.
        most = max((rare for _, strength, rare in known if strength == 1), default=1)
        for match, strength, rare in known:
            weight = strength**2 * min(most / rare, 1) * (_MINOR_WEIGHT if term.is_minor else 1)
            weights[match] = max(weight, weights.get(match, 0))
    return weights


def _by_words(view: View, query: Query, count: int) -> list[int]:
    """The engine's best `count` among the positions that are allowed."""
    weights = _term_weights(view, query)
    asked = count
    while weights:
        found = view.index.reader().best(weights, asked)
        allowed = (
            found if view.allowed is None else np.compress(view.allowed[found], found).tolist()
        )
        if len(allowed) >= count or len(found) < asked:
            return allowed[:count]
        asked *= 4
    return []


def _by_meaning(cosines: Array, count: int) -> list[int]:
    nearest = highest(cosines, count)
    return [position for position in nearest.tolist() if cosines[position] > -1]
