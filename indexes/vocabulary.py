"""The words of one collection, and how common each is."""

from collections.abc import Sequence
from functools import cached_property

from msgspec import Struct

from indexes.words import stem


class Vocabulary(Struct, dict=True):
    """A term's number is its place in these lists. Number 0 is padding, and matches nothing."""

    terms: list[str]
    words: list[str]  # a plain spelling of each term
    counts: list[int]  # roughly, the documents that hold each term
    prominent: int  # terms numbered below this occur in a heading, not only in prose
    acronyms: dict[str, str]  # initials: the words
    proper_nouns: frozenset[str]  # in lower case

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {term: number for number, term in enumerate(self.terms) if term}

    def count(self, term: str) -> int:
        return self.counts[self.numbers.get(term, 0)]

    def is_prominent(self, term: str) -> bool:
        return 0 < self.numbers.get(term, 0) < self.prominent

    def only(self, is_kept: Sequence[bool]) -> "Vocabulary":
        """With the other terms blank, so that each of these keeps its number."""
        terms = [term if kept else "" for term, kept in zip(self.terms, is_kept, strict=True)]
        words = [word if kept else "" for word, kept in zip(self.words, is_kept, strict=True)]
        return Vocabulary(
            terms,
            words,
            self.counts,
            self.prominent,
            {short: long for short, long in self.acronyms.items() if self._has(long, is_kept)},
            frozenset(noun for noun in self.proper_nouns if self._has(noun, is_kept)),
        )

    def _has(self, phrase: str, is_kept: Sequence[bool]) -> bool:
        return all(is_kept[self.numbers.get(stem(word), 0)] for word in phrase.split())
