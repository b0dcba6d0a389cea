"""Labelled queries, the APIs that they are about, and how an answer is scored."""

import argparse
import json
import sys
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from botocore.loaders import Loader

from benchmarks.harness import inputs
from gateway.catalog.api import Api
from gateway.config.records import ApiConfig, Config
from gateway.config.sources import sources
from gateway.loading import cache
from gateway.model.found import Found
from gateway.search.finder import Finder

QUERIES = Path(__file__).parent.parent / "queries"
# Folders of QUERIES.
BLIND, NEAR_MISSES, MORE_OF_GRAPH = "training", "near_misses", "training_graph"
TRAINING = (BLIND, "reworded", "dev", "extra", NEAR_MISSES, MORE_OF_GRAPH)
VALIDATION = ("validation", "validation_near_misses", "validation_aws", "validation_graph", "steps")
HELD_OUT = "held_out"
LARGE_APIS = frozenset({"aws", "msgraph"})
RESERVED_INITIALS = "nopv"  # such specs are left unseen, so that they can test any release
_SERVICES_SET_ASIDE = {"cognito-idp", "ecs", "glue", "route53"}  # held out, or for validation
# Nothing is trained on a film or music catalogue, since RestBench's two APIs are such.
_NEVER_TRAINED_ON = "jellyfin"
LIMIT = 10
MULTI = "multi"  # the style whose gold lists every step, with the action last


@dataclass(frozen=True)
class Case:
    folder: str
    api: str
    style: str
    query: str
    gold: tuple[str, ...]  # `METHOD /path`; none if the API cannot serve the query
    field: str = ""  # roughly, the field through which the operation serves it

    @property
    def answers(self) -> tuple[str, ...]:
        """The operations that would be right as the first hit."""
        return self.gold[-1:] if self.style == MULTI else self.gold


Answers = Sequence[tuple[Case, Found]]


@dataclass(frozen=True)
class Suite:
    apis: dict[str, Api]
    cases: list[Case]

    def only(self, names: Collection[str]) -> "Suite":
        return self.asking([case for case in self.cases if case.api in names])

    def asking(self, cases: list[Case]) -> "Suite":
        return Suite({case.api: self.apis[case.api] for case in cases}, cases)

    def finder(self, *, semantic: bool) -> Finder:
        """With its vectors built."""
        finder = Finder(list(self.apis.values()), engine="tantivy", semantic=semantic)
        finder.finish(lambda *_: None)
        return finder


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    arguments.add_argument(
        "specs", type=Path, nargs="*", help="folders with the specs that are not fetched from npm"
    )
    return arguments


def _aws() -> str:
    """The spec of all AWS's services that may be trained on."""
    services = set(Loader().list_available_services("service-2")) - _SERVICES_SET_ASIDE
    return "aws:" + ",".join(sorted(name for name in services if name[0] not in RESERVED_INITIALS))


def compiled(name: str, spec: Path | str) -> Api:
    [source] = sources(Config(apis={name: ApiConfig(spec=str(spec))}))
    return Api(source, cache.load(source, "tantivy"))


def spec_places() -> dict[str, str]:
    """By API, its spec's path. The pinned specs and AWS have none."""
    listings = (json.loads(file.read_bytes()) for file in sorted(QUERIES.glob("*/specs.json")))
    return {name: place for listing in listings for name, place in listing.items()}


def load(folders: Iterable[str], spec_folders: Sequence[Path]) -> Suite:
    """Compiles each API once. One whose spec is not found is left out, with a note."""
    apis, cases, places = {}, [], spec_places()
    for folder in folders:
        for file in sorted((QUERIES / folder).glob("*.jsonl")):
            name = file.stem
            if name in places:
                roots = (*spec_folders, QUERIES / "tools", inputs.directory())
                spec = next((r / places[name] for r in roots if (r / places[name]).exists()), None)
            elif name == "aws":
                spec = _aws()
            else:
                spec = inputs.spec(f"{name}.json")
            if not spec:
                print(f"No {places[name]}, so the queries on {name} are left out.", file=sys.stderr)
                continue
            if name not in apis:
                apis[name] = compiled(name, spec)
            for row in map(json.loads, file.read_text(encoding="utf-8").splitlines()):
                style, field = row.get("style", ""), row.get("field", "")
                cases.append(Case(folder, name, style, row["query"], tuple(row["gold"]), field))
    return Suite(apis, cases)


def for_training(spec_folders: Sequence[Path]) -> Suite:
    whole = load(TRAINING, spec_folders)
    return whole.only(whole.apis.keys() - {_NEVER_TRAINED_ON})


def halves(training: Suite) -> tuple[Suite, Suite]:
    """What the draft of the model learns from, and what the fusion is then fitted on.

    The second has half of the APIs with blind queries. Large APIs are too few to share out, so
    their queries are halved. Neither has the near misses or the further queries on Graph: the
    fusion must meet each kind of query about as often as it comes in use.
    """
    blind = {case.api for case in training.cases if case.folder == BLIND} - LARGE_APIS
    unseen = set(sorted(blind)[1::2])
    shared_out = [c for c in training.cases if c.folder not in (NEAR_MISSES, MORE_OF_GRAPH)]
    small = [case for case in shared_out if case.api not in LARGE_APIS]
    large = [case for case in shared_out if case.api in LARGE_APIS]
    first = [case for case in small if case.api not in unseen] + large[::2]
    second = [case for case in small if case.api in unseen] + large[1::2]
    return training.asking(first), training.asking(second)


def off_topic(apis: Iterable[str]) -> list[Case]:
    lines = Path(__file__).with_name("off_topic.txt").read_text(encoding="utf-8").splitlines()
    return [Case("", api, "", query, ()) for api in apis for query in lines]


def keys(case: Case, found: Found) -> list[str]:
    return [f"{hit.method} {hit.path}" if hit.api == case.api else "" for hit in found.hits]


def hit_rate(answers: Answers, depth: int) -> float:
    """The share of queries with any right operation among the first few."""
    return fmean(bool(_right(case, found, depth)) for case, found in answers)


def recall(answers: Answers, depth: int) -> float:
    """The mean share of a query's right operations that are among the first few."""
    return fmean(len(_right(case, found, depth)) / len(case.gold) for case, found in answers)


def _right(case: Case, found: Found, depth: int) -> set[str]:
    return set(case.gold) & set(keys(case, found)[:depth])
