"""The words of one collection, and what a word that it lacks may have meant."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct
from rapidfuzz import process
from rapidfuzz.distance import OSA

from indexes.words import stem

_SHORTEST_PART = 3
_SHORTEST_SLIP = 4
_TWO_SLIPS_FROM = 8


class Guess(NamedTuple):
    """The likeliest sorts first."""

    doubt: float  # in slips of the finger
    rarity: int
    words: list[str]


class Vocabulary(Struct, dict=True):
    """A term's number is its place in these lists. Number 0 is padding, and matches nothing."""

    terms: list[str]
    words: list[str]  # a plain spelling of each term
    counts: list[int]  # roughly, the documents that hold each term
    prominent: int  # terms numbered below this occur in a heading, not only in prose
    acronyms: dict[str, str]  # initials: the words

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {term: number for number, term in enumerate(self.terms) if number}

    def count(self, term: str) -> int:
        return self.counts[self.numbers.get(term, 0)]

    def is_prominent(self, term: str) -> bool:
        return 0 < self.numbers.get(term, 0) < self.prominent

    def expansions(self, word: str) -> Iterator[Guess]:
        """As an acronym, or as two words run together."""
        if spelt_out := self.acronyms.get(word) or self.acronyms.get(word.removesuffix("s")):
            yield self._guess(1.4, *spelt_out.split())
        for cut in range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1):
            if self.is_prominent(stem(word[:cut])) and self.is_prominent(stem(word[cut:])):
                yield self._guess(1.5, word[:cut], word[cut:])

    def corrections(self, word: str) -> Iterator[Guess]:
        """As a typo."""
        if len(word) >= _SHORTEST_SLIP:
            most = 1 if len(word) < _TWO_SLIPS_FROM else 2
            near = process.extract(word, self._spellings, scorer=OSA.distance, score_cutoff=most)
            for known, slips, _ in near:
                # A slip is rarely in the first letter, and real words often differ only there.
                if known[0] == word[0] or len(word) > _SHORTEST_SLIP + 1:
                    yield self._guess(slips + (known[0] != word[0]) * 0.7, known)
            # One spelling of a term is kept, so `recoding` is near `record` only by its stem.
            if not near and len(root := stem(word)) > _SHORTEST_SLIP and root != word:
                roots = self.terms[: self.prominent]
                for known, _, at in process.extract(
                    root, roots, scorer=OSA.distance, score_cutoff=1
                ):
                    if known[0] == root[0]:
                        yield self._guess(2, self.words[at])

    def completions(self, word: str) -> Iterator[Guess]:
        """As a word's start (`config`) or its consonants (`tmpl`)."""
        if len(word) < _SHORTEST_PART and word.isascii():
            return
        word = word.removesuffix("s") if len(word) > _SHORTEST_PART else word
        is_skeleton = word.isascii() and not set(word[1:]) & set("aeiou")
        for known in self._by_initial.get(word[0], ()):
            if known.startswith(word) or (is_skeleton and _is_within(word, known)):
                yield self._guess(2.5, known)

    def _guess(self, doubt: float, *words: str) -> Guess:
        return Guess(doubt, -min(self.count(stem(word)) for word in words), list(words))

    @cached_property
    def _by_initial(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for word in self.words[1 : self.prominent]:
            groups.setdefault(word[0], []).append(word)
        return groups

    @cached_property
    def _spellings(self) -> list[str]:
        return self.words[1:] + [_other_number(word) for word in self.words[1 : self.prominent]]


def _other_number(word: str) -> str:
    if word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith("y"):
        return word[:-1] + "ies"
    return word[:-1] if word.endswith("s") and len(word) > 1 else word + "s"


def _is_within(letters: str, word: str) -> bool:
    rest = iter(word)
    return all(letter in rest for letter in letters)
