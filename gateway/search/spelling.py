"""What a word that an API lacks may have meant."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from gateway.words.plurals import other_number, singular
from indexes.vocabulary import Vocabulary
from indexes.words import stem

_SHORTEST_PART = 3
_SHORTEST_SLIP = 4
_TWO_SLIPS_FROM = 8
_WRONG_FIRST_LETTER = 0.7  # the further doubt, in slips


class Guess(NamedTuple):
    """The likeliest sorts first."""

    doubt: float  # in slips of the finger
    rarity: int
    words: list[str]


class Speller:
    """Guesses among the words of one vocabulary. Keep it: it builds its tables on first use."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary

    def expansions(self, word: str) -> Iterator[Guess]:
        """As an acronym, or as two words run together."""
        acronyms, is_prominent = self.vocabulary.acronyms, self.vocabulary.is_prominent
        # Initials are no English word, so their plural is always a bare `s`.
        if spelt_out := acronyms.get(word) or acronyms.get(word.removesuffix("s")):
            yield self._guess(1.4, *spelt_out.split())
        for cut in range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1):
            if is_prominent(stem(word[:cut])) and is_prominent(stem(word[cut:])):
                yield self._guess(1.5, word[:cut], word[cut:])

    def corrections(self, word: str) -> Iterator[Guess]:
        """As a typo."""
        if len(word) < _SHORTEST_SLIP:
            return
        most = 1 if len(word) < _TWO_SLIPS_FROM else 2
        near = process.extract(word, self._spellings, scorer=OSA.distance, score_cutoff=most)
        for known, slips, _ in near:
            # A slip is rarely in the first letter, and real words often differ only there.
            if known[0] == word[0]:
                yield self._guess(slips, known)
            elif len(word) > _SHORTEST_SLIP + 1:
                yield self._guess(slips + _WRONG_FIRST_LETTER, known)
        if not near:
            yield from self._corrections_of_stem(word)

    def _corrections_of_stem(self, word: str) -> Iterator[Guess]:
        """One spelling of a term is kept, so `recoding` is near `record` only by its stem."""
        root = stem(word)
        if len(root) <= _SHORTEST_SLIP or root == word:
            return
        roots = self.vocabulary.terms[: self.vocabulary.prominent]
        for known, _, at in process.extract(root, roots, scorer=OSA.distance, score_cutoff=1):
            if known[0] == root[0]:
                yield self._guess(2, self.vocabulary.words[at])

    def completions(self, word: str) -> Iterator[Guess]:
        """As a word's start (`config`) or its consonants (`tmpl`)."""
        if len(word) < _SHORTEST_PART and word.isascii():
            return
        if len(word) > _SHORTEST_PART:
            word = singular(word)
        is_skeleton = word.isascii() and not set(word[1:]) & set("aeiou")
        for known in self._by_initial.get(word[0], ()):
            if known.startswith(word) or (is_skeleton and _is_within(word, known)):
                yield self._guess(2.5, known)

    def _guess(self, doubt: float, *words: str) -> Guess:
        return Guess(doubt, -min(self.vocabulary.count(stem(word)) for word in words), list(words))

    @cached_property
    def _by_initial(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for word in self._prominent_words():
            groups.setdefault(word[0], []).append(word)
        return groups

    @cached_property
    def _spellings(self) -> list[str]:
        return [*filter(None, self.vocabulary.words), *map(other_number, self._prominent_words())]

    def _prominent_words(self) -> Iterator[str]:
        return filter(None, self.vocabulary.words[: self.vocabulary.prominent])


def _is_within(letters: str, word: str) -> bool:
    rest = iter(word)
    return all(letter in rest for letter in letters)
