"""Tunes the embedding model for APIs, and writes the change to the package's adapter file.

With --draft it starts from the hub's model, and sees unlabelled specs and half of the labelled
ones. Without, it goes on from the adapter as it stands, and sees all the labelled ones.
"""

import random
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from statistics import fmean
from typing import NamedTuple

import msgspec
import torch

from benchmarks.search import corpus, suite
from benchmarks.search.fit import surprise
from benchmarks.search.network import Network
from benchmarks.search.suite import Suite
from gateway.catalog.api import Api
from gateway.search import embedding_model, index
from gateway.search.candidates import Gatherer, View
from gateway.search.documents import Documents
from gateway.search.passages import Passage, drafts, passages
from indexes.encoder import Encoder

EPOCHS, RATE, WARM_UP_STEPS, DECAY = 2, 1e-3, 20, 0.05
SHARPNESS = 20  # cosines are multiplied by this before the softmax
NONE_COSINE = 0.3  # that of "none of them", which answers what the API cannot serve
# A batch is about one API, so each passage in it is a fair wrong answer to every other query.
QUERIES, RIVALS_PER_QUERY, AT_RANDOM, OF_OTHER_APIS = 28, 1.2, 4, 4
RIVALS_KEPT = 12
LARGE_API_REPEATS = 2  # they have the fewest queries for each operation
BARE_SHARE = 0.2  # of batches, whose passages lose a part
WORD_DROPOUT = 0.05
MINED_PAIRS, MINED_WEIGHT, MINED_WORDS = 32, 0.3, 10


class Example(NamedTuple):
    query: str
    answers: list[Passage]  # none if the API cannot serve it
    rivals: list[Passage]  # the wrong answers that search ranks highest


class Lesson(NamedTuple):
    """One API, and some queries about it."""

    passages: list[Passage]
    examples: list[Example]


class Batch(NamedTuple):
    passages: list[Passage]
    queries: list[str]
    is_answer: list[list[bool]]  # by query and passage
    weights: list[float]  # by query


def passages_of(api: Api) -> list[Passage]:
    operations = list(map(api.compiled.operation, range(len(api.entries))))
    documents = Documents(api.entries, operations, api.compiled.schemas)
    return passages(drafts(api.entries, documents), documents.fields, documents.fields_at)


def labelled_lessons(labelled: Suite, encoder: Encoder, *, semantic: bool) -> Iterator[Lesson]:
    """`semantic` has the model as it stands help to pick the rivals, so it meets its own errors."""
    finder = labelled.finder(semantic=semantic)
    for name, api in labelled.apis.items():
        by_key = dict(zip((entry.key for entry in api.entries), passages_of(api), strict=True))
        examples = []
        for case in labelled.only([name]).cases:
            answers = [by_key[key] for key in case.answers if key in by_key]
            if answers or not case.gold:
                found = finder.search(case.query, {name: None}, RIVALS_KEPT)
                rivals = [by_key[key] for key in suite.keys(case, found) if key not in case.gold]
                examples.append(Example(_as_read(case.query, api, encoder), answers, rivals))
        lesson = Lesson(list(by_key.values()), examples)
        yield from [lesson] * (LARGE_API_REPEATS if name in suite.LARGE_APIS else 1)


def _as_read(query: str, api: Api, encoder: Encoder) -> str:
    """As search gives it to the model: respelt, and with its values masked."""
    view = View(api, index.opened(api, "tantivy"), None)
    return Gatherer(query, [view], encoder).query.sentence


def epoch(lessons: Sequence[Lesson]) -> list[Lesson]:
    """Every example once, in a new order, in lessons of a batch's size."""
    parts = []
    for lesson in lessons:
        examples = random.sample(lesson.examples, len(lesson.examples))
        count = max(round(len(examples) / QUERIES), 1)
        parts += [Lesson(lesson.passages, examples[start::count]) for start in range(count)]
    return random.sample(parts, len(parts))


def batch_of(lesson: Lesson, strangers: Sequence[Passage]) -> Batch:
    """A lesson with no examples makes its own queries, from its passages."""
    examples = lesson.examples
    chosen = _chosen(lesson) + random.sample(strangers, OF_OTHER_APIS)
    batch = Batch(
        chosen,
        [example.query for example in examples],
        [[passage in example.answers for passage in chosen] for example in examples],
        [1.0] * len(examples),
    )
    if examples and random.random() > BARE_SHARE:
        return batch
    # What is taken from a passage becomes a query for the rest of it. That costs little, and
    # teaches the model the specs that have no summaries and the tools that have nothing else.
    if random.random() < 0.5:
        taken = [passage.summary for passage in chosen]
        batch = batch._replace(passages=[p._replace(summary="", prose="") for p in chosen])
    else:
        taken = [passage.prose for passage in chosen]
        batch = batch._replace(passages=[p._replace(prose="", fields="") for p in chosen])
    for text in [text for text in taken if " " in text and taken.count(text) == 1][:MINED_PAIRS]:
        batch.queries.append(" ".join(text.split()[:MINED_WORDS]))
        batch.is_answer.append([other == text for other in taken])
        batch.weights.append(MINED_WEIGHT)
    return batch


def _chosen(lesson: Lesson) -> list[Passage]:
    """An answer to each query, rivals with the higher-ranked likelier, and a few at random."""
    answers = [random.choice(example.answers) for example in lesson.examples if example.answers]
    drawn = sorted(
        (rank * random.random(), rival)
        for example in lesson.examples
        for rank, rival in enumerate(example.rivals, 1)
    )
    rivals = list(dict.fromkeys(rival for _, rival in drawn if rival not in answers))
    del rivals[round(RIVALS_PER_QUERY * len(lesson.examples)) :]
    count = min(AT_RANDOM if lesson.examples else MINED_PAIRS, len(lesson.passages))
    return list(dict.fromkeys([*answers, *rivals, *random.sample(lesson.passages, count)]))


def _thinned(passage: Passage) -> str:
    return " ".join(word for word in passage.text().split() if random.random() > WORD_DROPOUT)


def train(network: Network, batches: Sequence[Batch], encoder: Encoder) -> None:
    tokens = cache(encoder.tokens)
    matrices = [values for values in network.parameters() if values.dim() == 2]
    vectors = [values for values in network.parameters() if values.dim() == 1]
    groups = [{"params": matrices}, {"params": vectors, "lr": RATE / 4, "weight_decay": 0}]
    optimizer = torch.optim.AdamW(groups, RATE, (0.9, 0.98), weight_decay=DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / WARM_UP_STEPS, 1 - step / len(batches))
    )
    losses = []
    for step, batch in enumerate(batches, 1):
        queries = network(list(map(tokens, batch.queries)))
        answers = network([encoder.tokens(_thinned(passage)) for passage in batch.passages])
        cosines = torch.nn.functional.pad(queries @ answers.T, (0, 1), value=NONE_COSINE)
        is_answer = torch.tensor([[*row, not any(row)] for row in batch.is_answer])
        by_query = surprise(SHARPNESS * cosines, is_answer)
        loss = by_query @ torch.tensor(batch.weights) / QUERIES
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimizer.step()
        schedule.step()
        losses.append(loss.item())
        if step % 50 == 0:
            print(f"Step {step} of {len(batches)}: loss {fmean(losses[-50:]):.3f}", flush=True)


def main() -> None:
    parser = suite.parser(__doc__)
    parser.add_argument("--draft", action="store_true")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    random.seed(0)
    embedding_model.download()
    encoder, labelled = embedding_model.load(), suite.for_training(arguments.specs)
    network = Network(embedding_model.base_network())
    if arguments.draft:
        labelled, _ = suite.halves(labelled)
    else:
        network.resume(embedding_model.adapter())

    lessons = list(labelled_lessons(labelled, encoder, semantic=not arguments.draft))
    plan = [epoch(lessons) for _ in range(EPOCHS)]
    if arguments.draft:
        plan[0] += [Lesson(passages_of(api), []) for api in corpus.unlabelled()]
        random.shuffle(plan[0])
    strangers = [random.choice(lesson.passages) for lesson in lessons for _ in range(50)]
    batches = (batch_of(lesson, strangers) for lesson in chain.from_iterable(plan))
    train(network, [batch for batch in batches if batch.queries], encoder)
    embedding_model.ADAPTER_FILE.write_bytes(msgspec.msgpack.encode(network.adapter()))
    print(f"Wrote {embedding_model.ADAPTER_FILE}")


if __name__ == "__main__":
    main()
