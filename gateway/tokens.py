"""Counts tokens as o200k_base does. The vocabulary is compiled in, so nothing is downloaded."""

from functools import cache
from typing import Any


@cache
def _tokenizer() -> Any:
    from rs_bpe.bpe import openai

    return openai.o200k_base()


def count_tokens(text: str) -> int:
    return int(_tokenizer().count(text))
