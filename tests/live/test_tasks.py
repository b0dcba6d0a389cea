"""The replay of eight tasks on a real Gitea stays right, and within its budget."""

import pytest

from benchmarks.tasks import MAX_CALLS, MAX_TOKENS, replay

pytestmark = pytest.mark.live


def test_replayed_tasks_are_right_and_within_budget():
    figures = replay("--no-semantic")
    assert [row.right for row in figures] == [True] * 8, figures
    assert sum(row.calls for row in figures) <= MAX_CALLS, figures
    assert sum(row.tokens for row in figures) <= MAX_TOKENS, figures
