"""The reads that a request needs besides its answer: those that turn names into ids."""

from collections.abc import Iterator, Mapping
from itertools import islice

from gateway.catalog import links
from gateway.search.candidates import Place
from gateway.search.query import Query

# By whether the query names something: the share of a hit's chance that passes to its lookup,
# and the least chance that makes a hit worth the time.
_GIVEN_NAME, _GIVEN_NO_NAME = (1.0, 0.0002), (0.1, 0.03)
_LESS_LIKELY = 0.35  # for an optional id, or one further up the path, which is often known
# The shares that pass to other reads.
_OTHER_LISTS, _LISTED_THING, _PARENT, _ACTING_USER = 0.4, 0.3, 0.1, 0.3
_CALLER = 0.03  # the chance that "my" needs the caller's id
_HITS_LOOKED_UP = 20

Lookup = tuple[int | None, float, str]  # a position if there is one, a share, and the reason


def needed(query: Query, chances: Mapping[Place, float]) -> Iterator[tuple[Place, float, str]]:
    """Each with the chance that it gains, and why. `chances` has the best hit first."""
    passed_on, least = _GIVEN_NAME if query.names_something else _GIVEN_NO_NAME
    for place, chance in islice(chances.items(), _HITS_LOOKED_UP):
        if chance < least:
            break
        for position, share, note in _for_hit(query, place, passed_on, chances):
            if position is not None:
                yield Place(place.view, position), min(chance, 1) * share, note
    if query.is_personal and chances:
        view = next(iter(chances)).view
        if (caller := links.caller(view.api)) is not None:
            yield Place(view, caller), _CALLER, "says who the caller is"


def _for_hit(
    query: Query, place: Place, passed_on: float, chances: Mapping[Place, float]
) -> Iterator[Lookup]:
    api, position, by_name = place.view.api, place.position, query.names_something
    tool = api.tool_name(position)
    if by_name and place.kind in ("list", "search"):
        thing = links.read_of_one(api, links.noun_listed_at(api.entries[position].path))
        yield thing, _LISTED_THING, f"details what {tool} finds"
    for need, share in _needs(query, place):
        note = f"supplies {need.name} for {tool}"
        yield links.lookup(api, position, need, by_name=by_name), passed_on * share, note
        if not (need.is_required and need.noun):
            continue
        if by_name or query.is_personal:
            if need.noun == "user" and not place.is_read:
                yield links.caller(api), _ACTING_USER * share, note
            for other, part in _lists_that_fit(place, need.noun, chances):
                yield other, _OTHER_LISTS * share * part, note
        if by_name and query.is_question and need.collection:
            yield links.read_of_one(api, need.noun), _PARENT * share, f"details {need.name}"


def _needs(query: Query, place: Place) -> Iterator[tuple[links.Need, float]]:
    """The ids that a hit may have to look up, and how likely each is."""
    said = {links.noun_of(term.word) for term in query.terms}
    needs = list(links.needs(place.view.api, place.position))
    if query.names_something:  # "the Legal group" needs looking up, wherever its id then goes
        needs += [links.Need(noun, noun, False) for noun in sorted(said - {n.noun for n in needs})]
    deepest = max((len(need.collection) for need in needs), default=0)
    for need in needs:
        if need.is_required:
            yield need, _LESS_LIKELY if 0 < len(need.collection) < deepest else 1
        elif need.noun in said:
            yield need, _LESS_LIKELY


def _lists_that_fit(
    place: Place, noun: str, chances: Mapping[Place, float]
) -> list[tuple[int, float]]:
    """Shares out 1 among the lists of such things, by how well each suits the query."""
    others = (Place(place.view, at) for at in links.lists_of(place.view.api, noun))
    fits = {p.position: chances[p] for p in others if p != place and chances.get(p)}
    total = sum(fits.values())
    return [(position, chance / total) for position, chance in fits.items()]
