"""Turns candidates into the list that is shown.

Each operation has a chance of being wanted. The fitted scores share out 1; an exact id, an
operator's phrase or a hit's need for an id adds to that.
"""

from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace
from rapidfuzz import fuzz

from gateway.model.found import Found, Hit
from gateway.search import exact, fields, lexicon, lookups, unmatched
from gateway.search.candidates import Candidates, Gatherer, Place, View
from indexes.arrays import highest
from indexes.fusion import Fusion, probabilities
from indexes.words import stem, words

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
CANDIDATES, _FIRST_LOOK = 40, 24
UNSERVED_SCORE = 0.0  # that of "none of them", which the candidates are fitted against
_EXACT, _NEARLY_EXACT, _ALIAS = 10.0, 2.0, 3.0
_STEP, _REMAINDER = 0.7, 0.2
_NOT_A_LIST = 5.0  # logits
_CROWD = 6  # a family of this many is collapsed
_GUESSES, _NEAREST_TAGS = 5, 4
_WORTH_A_FIELD = 0.05  # a less likely hit shares a word with a field mostly by accident
_SURE, _SETTLED = 0.8, 0.72  # the chance of the first hit
_DOUBTFUL, _WEAK, _HOPELESS = 0.05, 0.15, 0.8  # the chance that no operation is right
_WEAK_BY_NAME = 0.7  # no spec has the names of things, so they lower every match


class Weights(NamedTuple):
    text: Fusion
    hybrid: Fusion


@cache
def shipped_weights() -> Weights:
    """The weights that come with the package, read once."""
    plain = msgspec.json.decode(WEIGHTS_FILE.read_bytes())
    return Weights(*(Fusion.from_plain(plain[mode]) for mode in Weights._fields))


def rank(gatherer: Gatherer, weights: Weights, limit: int) -> "Ranking":
    """Ranks for the whole query, and adds the best answers to each of its steps."""
    whole = _rank_one(gatherer, weights, limit)
    for step in gatherer.steps():
        part = _rank_one(step, weights, limit)
        whole.include(part, _STEP)
        whole.unserved = min(whole.unserved, part.unserved)
        whole.is_weak &= part.is_weak
    # A request about named things often takes several calls, even if it is worded as one.
    if gatherer.query.names_something and (best := whole.best()):
        whole.include(_rank_one(gatherer.remainder(best), weights, limit), _REMAINDER)
    return whole


def _rank_one(gatherer: Gatherer, weights: Weights, limit: int) -> "Ranking":
    """The model takes most of a search's time, so it is asked only in doubt."""
    count = max(CANDIDATES, 2 * limit)
    if not gatherer.has_model:
        return Ranking(gatherer.candidates(count), weights.text, limit)
    if gatherer.is_easy():
        by_words = gatherer.candidates(max(_FIRST_LOOK, 2 * limit), by_words_alone=True)
        first_look = Ranking(by_words, weights.text, limit)
        if first_look.confidence() >= _SETTLED and not first_look.answers_command_with_read():
            return first_look
    return Ranking(gatherer.candidates(count), weights.hybrid, limit)


class Ranking:
    def __init__(self, candidates: Candidates, fusion: Fusion, limit: int) -> None:
        self._candidates, self._fusion, self._limit = candidates, fusion, limit
        self._chances: dict[Place, float] = {}
        self._rows: dict[Place, int] = {}
        self._notes: dict[Place, str] = {}
        self._values = np.zeros(0)
        self.unserved = 1.0  # the chance that no operation is right
        if candidates.places:
            self._score()
        for place, chance, note in (*self._by_id(), *self._by_address(), *self._aliased()):
            self._add(place, chance, note)
        if max(self._chances.values(), default=0) > 1:
            self.unserved = 0
        # "None of them" is then a likelier answer than any operation.
        least = _WEAK_BY_NAME if candidates.query.names_something else _WEAK
        self.is_weak = self.unserved >= max(self.confidence(), least)

    def best(self) -> Place | None:
        return max(self._chances, key=self._chances.__getitem__, default=None)

    def include(self, part: "Ranking", share: float) -> None:
        """Adds the best answers to a part of the query, as far as that part can be served."""
        note = f'answers "{part._candidates.text.strip()}"'
        for place in part._best_first()[: self._limit]:
            self._add(place, share * (1 - part.unserved) * part._chances[place], note)

    def found(self, *, explain: bool = False) -> Found:
        """The hits to show, with the lookups that they need. Call it once: it adds to chances."""
        is_sure, query = self._is_sure(), self._candidates.query
        tags = self._nearest_tags() if self.is_weak else []
        if self.is_weak and not self._may_take_several_calls():
            shown = self._guesses()
        else:
            self._add_lookups()
            shown = self._collapsed(self._best_first())
        is_doubtful = self.unserved >= _DOUBTFUL and not (self.is_weak or is_sure)
        return Found(
            [self._hit(place, similar, explain) for place, similar in shown.items()],
            weak=self.is_weak,
            is_sure=is_sure,
            nearest_tags=tags,
            unmatched=unmatched.lacking(query, list(shown)) if is_doubtful else [],
            respelt=unmatched.respelt(query, list(shown)) if self.unserved else {},
        )

    def confidence(self) -> float:
        """The chance that the best is right."""
        chances = self._chances.values()
        return max(chances) / sum(chances) * (1 - self.unserved) if chances else 0

    def answers_command_with_read(self) -> bool:
        """By words alone, "archive a repo" is a perfect match for "Get an archive of a repo"."""
        query, best = self._candidates.query, self.best()
        if not best or query.intents or not lexicon.is_verb(query.sentence.partition(" ")[0]):
            return False
        return best.is_read

    def _is_sure(self) -> bool:
        """No change is urged on the strength of a guessed word: a "gist" may be no "git"."""
        best = self.best()
        if not best or self.confidence() < _SURE:
            return False
        is_guessed = self.unserved and unmatched.respelt(self._candidates.query, [best])
        return best.is_read or not is_guessed

    def _score(self) -> None:
        candidates = self._candidates
        self._values = np.array([candidates.signals[s] for s in self._fusion.signals], "f").T
        scores = self._fusion.scores(self._values)
        if favour := candidates.favour:
            scores += [favour.get(place.view, 0) for place in candidates.places]
            scores -= max(favour.values())  # naming an API does not make it able to serve
        if candidates.query.sentence.startswith("list ") and not candidates.query.later_intents:
            # "Add a list of tags" has every word of "list tags".
            is_write = candidates.signals["intent: read or write"] < 0
            if is_write[scores.argmax()]:
                scores[is_write] -= _NOT_A_LIST
        self.unserved = float(probabilities(np.append(scores, UNSERVED_SCORE))[-1])
        chances = probabilities(scores)
        self._rows = {
            candidates.places[row]: row for row in highest(chances, len(chances)).tolist()
        }
        self._chances = dict(zip(self._rows, np.sort(chances)[::-1].tolist(), strict=True))

    def _add(self, place: Place, chance: float, note: str) -> None:
        if place.view.allows(place.position):
            self._chances[place] = self._chances.get(place, 0) + chance
            self._notes.setdefault(place, note)

    def _best_first(self) -> list[Place]:
        return sorted(self._chances, key=self._chances.__getitem__, reverse=True)

    def _by_id(self) -> Iterator[tuple[Place, float, str]]:
        name = exact.identifier(self._candidates.text)
        if not name:
            return
        for view in self._candidates.views:
            for position in exact.by_id(name, view.api, view.index.facts["names"]):
                yield Place(view, position), _EXACT * 2, "its id"
        near = {p: exact.likeness(name, p.view.api.entries[p.position]) for p in self._rows}
        if best := max(near.values(), default=0):
            chance = _EXACT if best == 1 else _NEARLY_EXACT
            yield from ((p, chance, "nearly its id") for p in near if near[p] == best)

    def _by_address(self) -> Iterator[tuple[Place, float, str]]:
        address = exact.address(self._candidates.text)
        if address is None:
            return
        fits: dict[Place, float] = {}
        for view in self._candidates.views:
            found = exact.by_address(address, view.api, view.index.facts, view.allowed)
            fits |= {Place(view, position): fit for position, fit in found.items()}
        best = max(fits.values(), default=0)
        for place, fit in fits.items():
            yield place, _EXACT * 0.001 ** (best - fit), "its path"

    def _aliased(self) -> Iterator[tuple[Place, float, str]]:
        views = [view for view in self._candidates.views if view.api.aliases]
        asked = _content_terms(self._candidates.text) if views else ()
        for view in views:
            for position, phrases in view.api.aliases.items():
                fit, phrase = max(((_overlap(asked, p), p) for p in phrases), default=(0, ""))
                if fit:
                    yield Place(view, position), _ALIAS * fit, f'the alias "{phrase}"'

    def _add_lookups(self) -> None:
        chances = {place: self._chances[place] for place in self._best_first()}
        for place, chance, note in lookups.needed(self._candidates.query, chances):
            self._add(place, chance, note)
        if chances:  # a lookup never displaces the answer
            self._chances[next(iter(chances))] += max(self._chances.values())

    def _collapsed(self, places: list[Place]) -> dict[Place, int]:
        """A crowded family shows its best, with a count of the others, and then its plainest."""
        shown: list[Place] = []
        crowds: dict[tuple[View, int], list[Place]] = {}
        for place in places:
            if len(shown) >= self._limit:
                break
            view, facts = place.view, place.view.index.facts
            family = int(facts["family"][place.position])
            if view.family_sizes[family] >= _CROWD:
                members = crowds.setdefault((view, family), [])
                if members and self._chances[place] <= 1:
                    if len(members) > 1:
                        continue
                    plainest = Place(view, int(facts["plainest"][place.position]))
                    if plainest not in members and view.allows(plainest.position):
                        place = plainest
                members.append(place)
            shown.append(place)
        similar = {
            members[0]: int(view.family_sizes[family]) - len(members)
            for (view, family), members in crowds.items()
        }
        return {place: similar.get(place, 0) for place in shown}

    def _hit(self, place: Place, similar: int, explain: bool) -> Hit:
        view, position = place
        hit = view.api.hit(position, similar=similar, why=self._why(place) if explain else "")
        if self._chances.get(place, 0) < _WORTH_A_FIELD:
            return hit
        return replace(hit, field=fields.asked_for(self._candidates.query, view.index, position))

    def _may_take_several_calls(self) -> bool:
        """That may be why no one operation fits. A lookup can then help, above all with a name."""
        query = self._candidates.query
        return query.names_something or (not query.is_short and self.unserved < _HOPELESS)

    def _guesses(self) -> dict[Place, int]:
        """The few hits that are worth showing, though none matches well."""
        places = self._best_first()
        if self.unserved >= _HOPELESS:
            in_heading = self._candidates.signals.get("words: in a heading", np.zeros(0))
            places = [
                p for p in places[:_GUESSES] if p not in self._rows or in_heading[self._rows[p]]
            ]
        return dict(islice(self._collapsed(places).items(), _GUESSES))

    def _nearest_tags(self) -> list[str]:
        tags = (tag for view, at in self._best_first() for tag in view.api.entries[at].tags[:1])
        return list(dict.fromkeys(tags))[:_NEAREST_TAGS]

    def _why(self, place: Place) -> str:
        parts = [self._notes[place]] if place in self._notes else []
        if (row := self._rows.get(place)) is not None:
            shares = self._fusion.contributions(self._values, row).tolist()
            groups: dict[str, list[tuple[float, str]]] = {}
            for signal, share in zip(self._fusion.signals, shares, strict=True):
                group, _, detail = signal.partition(": ")
                groups.setdefault(group, []).append((share, detail))
            for group, members in groups.items():
                total = sum(share for share, _ in members)
                _, chief = max(members) if total >= 0 else min(members)
                parts.append(f"{group} {total:+.1f} ({chief})")
        return "; ".join(parts)


def _content_terms(text: str) -> tuple[str, ...]:
    said = words(text)
    return tuple({stem(word) for word in [w for w in said if w not in lexicon.IGNORED] or said})


def _overlap(asked: tuple[str, ...], phrase: str) -> float:
    """1 for the same terms. A phrase that is whole within a longer query still counts for much."""
    terms = _phrase_terms(phrase)
    shared = sum(any(fuzz.ratio(a, term, score_cutoff=80) for a in asked) for term in terms)
    return (shared / len(terms)) ** 4 * min(shared / len(asked), 1) ** 0.5 if shared else 0


_phrase_terms = cache(_content_terms)  # the operator's phrases are few
