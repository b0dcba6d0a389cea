"""Fits the weights that fuse a candidate's signals, and writes them to the package's data file.

Run it on the draft model. The final one has seen every query, and would be trusted too far.
"""

import json
import random
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from benchmarks.search import suite
from benchmarks.search.suite import Case, Suite
from gateway.search import index
from gateway.search.ranking import CANDIDATES, UNSERVED_SCORE, WEIGHTS_FILE
from gateway.search.signals import Signals
from indexes.fusion import Fusion
from indexes.words import terms

UNITS, EPOCHS, BATCH, RATE = 48, 16, 128, 0.01
DECAY = 35  # shared among the examples, since more of them need less
OFF_TOPIC_SHARE, MISDIRECTED_SHARE = 0.02, 0.08
# The final model has met near misses, so its cosines are lower than the draft's.
DRAFT_EXCESS = 0.3  # logits
NEVER = -1e4  # a score


class Trial(NamedTuple):
    signals: Signals
    is_answer: list[bool]  # by candidate, and last for "none of them"


def _unserved(labelled: Suite) -> list[Case]:
    """Off-topic queries, and real ones sent to an API that never mentions what they are about."""
    chance, size = random.Random(0), len(labelled.cases)
    cases = chance.sample(suite.off_topic(labelled.apis), round(OFF_TOPIC_SHARE * size))
    served = [case for case in labelled.cases if case.gold]
    while len(cases) < (OFF_TOPIC_SHARE + MISDIRECTED_SHARE) * size:
        case, other = chance.choice(served), chance.choice(list(labelled.apis.values()))
        subjects = set(terms(case.query)) & set(terms(case.gold[-1].partition(" ")[2]))
        vocabulary = index.opened(other, "tantivy").vocabulary
        if subjects and not any(map(vocabulary.is_prominent, subjects)):
            cases.append(replace(case, api=other.name, gold=()))
    return cases


def trials(labelled: Suite, *, semantic: bool) -> list[Trial]:
    """A query whose answer is not among its candidates teaches nothing, and is left out."""
    finder, found = labelled.finder(semantic=semantic), []
    for case in labelled.cases + _unserved(labelled):
        gatherer, text_only = finder.gatherer(case.query, {case.api: None})
        candidates = gatherer.candidates(CANDIDATES)
        keys = [view.api.entries[position].key for view, position in candidates.places]
        is_answer = [key in case.answers for key in keys] + [not case.gold]
        if keys and any(is_answer) and not (semantic and text_only):
            found.append(Trial(candidates.signals, is_answer))
    return found


def surprise(scores: Tensor, is_answer: Tensor) -> Tensor:
    """By row: minus the log of the chance that a softmax gives to all its answers together."""
    return scores.logsumexp(1) - scores.masked_fill(~is_answer, NEVER).logsumexp(1)


def fit(examples: list[Trial], unserved_score: float) -> Fusion:
    torch.manual_seed(0)
    signals = sorted(examples[0].signals)
    values = _padded(np.array([each.signals[s] for s in signals], "f").T for each in examples)
    is_real = _padded([True] * len(each.is_answer[:-1]) for each in examples)
    is_answer = torch.column_stack(
        [
            _padded(each.is_answer[:-1] for each in examples),
            torch.tensor([each.is_answer[-1] for each in examples]),
        ]
    )
    mean, spread = values[is_real].mean(0), values[is_real].std(0) + 1e-6
    values = (values - mean) / spread

    direct, hidden = nn.Linear(len(signals), 1), nn.Linear(len(signals), UNITS)
    output = nn.Linear(UNITS, 1, bias=False)
    decay = DECAY / len(examples)
    optimizer = torch.optim.Adam(
        [
            {"params": [direct.weight, hidden.weight, output.weight], "weight_decay": decay},
            {"params": [direct.bias, hidden.bias]},
        ],
        RATE,
    )
    batches = [rows for _ in range(EPOCHS) for rows in torch.randperm(len(values)).split(BATCH)]
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, len(batches))
    for rows in batches:
        scores = (direct(values[rows]) + output(hidden(values[rows]).relu())).squeeze(2)
        scores = scores.masked_fill(~is_real[rows], NEVER)
        optimizer.zero_grad()
        with_none = nn.functional.pad(scores, (0, 1), value=unserved_score)
        surprise(with_none, is_answer[rows]).mean().backward()
        optimizer.step()
        schedule.step()

    with torch.no_grad():  # scaling the signals is folded into the weights
        return Fusion(
            signals,
            direct=(direct.weight[0] / spread).numpy(),
            offset=direct(-mean / spread).numpy(),
            hidden=(hidden.weight / spread).T.numpy(),
            bias=hidden(-mean / spread).numpy(),
            output=output.weight[0].detach().numpy(),
        )


def _padded(rows: Iterable[object]) -> Tensor:
    return nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), batch_first=True)


def _plain(fusion: Fusion) -> str:
    lines = []
    for name, value in vars(fusion).items():
        rounded = value if name == "signals" else (value.astype(float).round(3) + 0).tolist()
        lines.append(f'"{name}": {json.dumps(rounded, separators=(",", ":"))}')
    return "{\n" + ",\n".join(lines) + "\n}"


def main() -> None:
    arguments = suite.parser(__doc__).parse_args()
    torch.set_num_threads(1)
    training = suite.for_training(arguments.specs)
    seen_by_draft, unseen_by_draft = suite.halves(training)
    both = training.asking(seen_by_draft.cases + unseen_by_draft.cases)
    text = fit(trials(both, semantic=False), UNSERVED_SCORE)
    hybrid = fit(trials(unseen_by_draft, semantic=True), UNSERVED_SCORE + DRAFT_EXCESS)
    content = f'{{"text": {_plain(text)}, "hybrid": {_plain(hybrid)}}}\n'
    WEIGHTS_FILE.write_text(content, encoding="utf-8")
    print(f"Wrote {WEIGHTS_FILE}")


if __name__ == "__main__":
    main()
