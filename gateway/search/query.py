"""Reads a query: its terms, the values in it, and what it asks to be done."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from gateway.search import lexicon
from gateway.search.spelling import Guess, Speller
from gateway.words.plurals import is_plural
from indexes.words import is_fragment, stem, words

_MOST_WORDS, _MOST_TERMS, _MOST_STEPS = 60, 24, 4
_FEW_TERMS = 4
_RELATED, _RESPELT = 0.75, 0.95  # how fully such a term matches
_PARTICLES = ("off", "out", "down", "back")  # may come words after their verb
_BEFORE_NOUN = frozenset({"a", "an", "the", "this", "my", "of", "on", "from", "for", "in", "to"})
_NAMING = frozenset({"called", "named", "titled"})
_PERSONAL = frozenset({"my", "mine", "myself", "i", "me"})
_QUOTES = "\"'“‘"
_CHUNK = re.compile(r"""(?<!\w)(?:"[^"]+"|'[^']+'(?!\w)|“[^”]+”|‘[^’]+’(?!\w))|\S+""")
_JOINT = re.compile(r"(?:[,;.] | (?=and |then ))(?:and )?(?:then )?(?:also )?(?=(\w+) \S)", re.I)
_TYPED_ID = re.compile(r"([a-z]{2,5})_(?=\w*[\dA-Z])\w+")  # its start says what it is the id of
_OTHER_ID = re.compile(r"(?!2fa$|[a-zA-Z]+\d$)\S*\d\S*")
_SLUG = re.compile(r"[a-z][\w.-]*/[\w.-]+")
# A value says nothing of the operation, but its kind may.
_VALUES = {
    "email": r"[\w.+-]+@[\w-]+\.[\w.]+",
    "url": r"https?://\S+",
    "phone_number": r"\+\d[\d-]{6,}",
    "amount": r"[$€£¥]\d[\d,.]*k?",
    "ip_address": r"\d+(?:\.\d+){3}(?:/\d+)?",
    "file": r"[\w/-]+\.(?:pdf|png|jpe?g|gif|csv|txt|md|docx?|xlsx?|pptx?|zip|ya?ml|mp[34])",
    "user": r"@\w[\w-]*",
    "channel": r"#[a-z][\w-]*",
}
_VALUE = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _VALUES.items()))


class Word(NamedTuple):
    text: str
    is_value: bool  # a name or the kind of a value, rather than a word for the operation
    typed: str = ""  # what it was read from, if it is no value


class Term(NamedTuple):
    word: str
    matches: dict[str, float]  # the indexed terms that it matches, and how fully
    is_minor: bool  # a value, or a word that seldom decides
    is_verb: bool
    typed: str  # what it was read from, if it is no value


@dataclass
class Query:
    terms: list[Term] = field(default_factory=list)
    sentence: str = ""  # what is embedded: respelt, and with values masked
    intents: Sequence[str] = ()  # the kinds of operation that its first verb may ask for
    later_intents: set[str] = field(default_factory=set)
    is_question: bool = False
    names_something: bool = False
    is_personal: bool = False  # it speaks of what is the caller's own
    respelt: dict[str, str] = field(default_factory=dict)  # a word as typed: what it was taken for

    @property
    def is_short(self) -> bool:
        """A few words for the operation, and no name of anything."""
        return len(self.terms) <= _FEW_TERMS and not self.names_something


class QueryReader:
    def __init__(
        self,
        spellers: Sequence[Speller],
        is_english: Callable[[str], bool],
        api_words: set[str],
    ) -> None:
        """`api_words` are those that the query names an API by."""
        self._spellers, self._is_english, self._api_words = spellers, is_english, api_words
        self._vocabularies = [speller.vocabulary for speller in spellers]

    def read(self, text: str) -> Query:
        """Any text can be read. Words beyond the first sixty are left out."""
        query = Query(is_question=text.endswith("?"))
        chunks = _CHUNK.findall(text)[:_MOST_WORDS]
        spoken = self._spoken(chunks, query)
        del spoken[_MOST_WORDS:]
        query.names_something |= not _NAMING.isdisjoint(chunks)
        query.is_personal = any(w.text in _PERSONAL and not w.is_value for w in spoken)
        query.sentence = " ".join(lexicon.long_form(w.text) or w.text for w in spoken)
        query.terms = list(_terms(spoken, query))[:_MOST_TERMS]
        if not query.intents and _is_noun_phrase(spoken):
            query.intents = ["list" if is_plural(spoken[0].text) else "get"]
        return query

    def _spoken(self, chunks: list[str], query: Query) -> list[Word]:
        """The words of the chunks. Notes in `query` whether any is a name."""
        # Capitals mark a name only among words that have none.
        is_prose = any(chunk.islower() for chunk in chunks)
        spoken: list[Word] = []
        for place, chunk in enumerate(chunks):
            bare = chunk.strip(".,;:!?()").removesuffix("'s")
            if bare.lower() in self._api_words and len(chunks) > 1:
                continue
            is_quoted = chunk[0] in _QUOTES and len(chunks) > 1
            has_capital = place > 0 and bare[:1].isupper()
            kind = self._kind_of_value(bare, len(chunks), query, is_quoted=is_quoted)
            if kind is not None:
                spoken += (Word(word, True) for word in kind)
            elif is_quoted or (is_prose and has_capital and self._may_be_name(bare)):
                query.names_something = True
                spoken += (Word(word, True) for word in words(chunk))
            else:
                said = self._plain_words(chunk, query)
                if has_capital and bare.isascii() and said:
                    query.names_something |= not any(map(self._is_known, said))
                spoken += (Word(word, False, bare) for word in said)
        return spoken

    def _may_be_name(self, capitalised: str) -> bool:
        """Of something that the caller has. An acronym is not, nor is one of the API's products."""
        word = capitalised.lower()
        is_product = any(word in vocabulary.proper_nouns for vocabulary in self._vocabularies)
        return capitalised[1:2].islower() and not is_product

    def _kind_of_value(
        self, bare: str, chunk_count: int, query: Query, *, is_quoted: bool
    ) -> list[str] | None:
        """The words, if any, for the kind of value that this is; None if it is no value."""
        if chunk_count == 1 or not bare.isascii() or bare.startswith("/"):
            return None
        if value := _VALUE.fullmatch(bare):
            query.names_something |= value.lastgroup == "user"
            return words(value.lastgroup or "")
        if typed := _TYPED_ID.fullmatch(bare):
            return self._id_type(typed[1])
        if is_quoted:
            return None
        if _OTHER_ID.fullmatch(bare) or (chunk_count > 3 and _SLUG.fullmatch(bare)):
            return []
        return None

    def _plain_words(self, chunk: str, query: Query) -> list[str]:
        said, read = words(chunk), []
        for word in [word for word in said if word not in self._api_words] or said:
            meant = self._respelt(word)
            if meant and "".join(meant) != word and not is_fragment(word):
                query.respelt[word] = " ".join(meant)
            read += meant
        return read

    def _is_known(self, word: str) -> bool:
        return lexicon.knows(word) or any(stem(word) in v.numbers for v in self._vocabularies)

    def _id_type(self, start: str) -> list[str]:
        if long := lexicon.long_form(start):
            return long.split()
        guesses: list[Guess] = []
        for speller in self._spellers:
            guesses += (*speller.expansions(start), *speller.completions(start))
        return min(guesses).words if guesses else []

    def _respelt(self, word: str) -> list[str]:
        """The word, or what it must have meant, or nothing if it can only be noise."""
        term, vocabularies = stem(word), self._vocabularies
        if any(vocabulary.is_prominent(term) for vocabulary in vocabularies):
            return [word]
        if lexicon.knows(word) or self._is_english(word) or not word.isalpha():
            return [word]
        guesses = [guess for speller in self._spellers for guess in speller.expansions(word)]
        if not any(term in vocabulary.numbers for vocabulary in vocabularies):
            for speller in self._spellers:
                guesses += (*speller.corrections(word), *speller.completions(word))
            if not guesses and is_fragment(word):
                return []  # a pair of characters that straddles two words
        return min(guesses).words if guesses else [word]


def clauses(text: str) -> list[str]:
    """The steps of a request such as "create an order and send its invoice"; else nothing."""
    starts = [0]
    for joint in _JOINT.finditer(text):
        is_step = "then" in joint[0].lower() or lexicon.is_verb(joint[1].lower())
        if is_step and " " in text[starts[-1] : joint.start()].strip():
            starts.append(joint.start(1))
    steps = [text[start:end] for start, end in pairwise([*starts, len(text)])]
    return steps[:_MOST_STEPS] if len(steps) > 1 else []


def _is_noun_phrase(spoken: list[Word]) -> bool:
    """Such as "members of a team", which asks to read them."""
    return len(spoken) > 2 and spoken[1].text == "of"


def _terms(spoken: list[Word], query: Query) -> Iterator[Term]:
    """Notes the query's intents on the way."""
    stems = [stem(word.text) for word in spoken]
    for at, (word, is_value, typed) in enumerate(spoken):
        long = lexicon.long_form(word)
        keys = [] if is_value else [*_phrases(stems, at), stem(long or word)]
        intents = next((lexicon.INTENTS[key] for key in keys if key in lexicon.INTENTS), ())
        is_verb = bool(intents)
        if query.intents:
            query.later_intents.update(intents)
            is_verb &= spoken[at - 1].text not in _BEFORE_NOUN  # "add a label to issue 7"
        else:
            query.intents = intents
        matches = {term: _RELATED for key in keys for term in lexicon.RELATED.get(key, ())}
        if (word in lexicon.IGNORED and not matches) or stems[at] in stems[:at]:
            continue
        matches |= {lexicon.SHORT_FORMS[k]: _RESPELT for k in keys if k in lexicon.SHORT_FORMS}
        matches |= _joined_with_neighbours(spoken, at)
        if word not in lexicon.IGNORED:
            matches[stems[at]] = 1
        if not long:
            yield Term(word, matches, is_value or word in lexicon.MINOR, is_verb, typed)
        for part in long.split():
            if part not in lexicon.IGNORED:
                yield Term(part, matches | {stem(part): 1}, is_value, is_verb, typed)


def _joined_with_neighbours(spoken: list[Word], at: int) -> dict[str, float]:
    """Matches for a word that an API may run together: "check out" may be "checkout"."""
    around = spoken[max(at - 1, 0) : at + 2]
    return {stem(first.text + second.text): _RESPELT for first, second in pairwise(around)}


def _phrases(stems: list[str], at: int) -> list[str]:
    """Those that may start at this word, longest first."""
    found = [" ".join(stems[at : at + size]) for size in (3, 2) if at + size <= len(stems)]
    return found + [f"{stems[at]} {late}" for late in stems[at + 2 : at + 5] if late in _PARTICLES]
