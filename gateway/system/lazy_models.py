"""Halves the time to import the MCP SDK, which builds hundreds of validators and uses a few."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def models_built_on_first_use() -> Iterator[None]:
    """For pydantic's models and adapters that are defined within. Only for opdex's own process."""
    from pydantic import BaseModel, TypeAdapter  # a long compile starts before this import

    BaseModel.model_config["defer_build"] = True  # each subclass takes a copy
    # An adapter of a union inherits no settings. This name is private, so tests/test_sdk.py
    # checks it; without it, starting would only be slower.
    usual = getattr(TypeAdapter, "_defer_build", False)
    TypeAdapter._defer_build = True  # type: ignore[method-assign, assignment]
    try:
        yield
    finally:
        TypeAdapter._defer_build = usual  # type: ignore[method-assign, assignment]
        del BaseModel.model_config["defer_build"]
