"""Logs go to stderr, since stdout may carry the protocol. No secret passes through."""

import sys
from collections.abc import MutableMapping
from functools import cache
from typing import Any
from weakref import WeakSet

from gateway.secrets import MASK, Secrets

_LEVELS = ("debug", "info", "warning", "error")
_SECRET_KEYS = {"authorization", "x-client-key", "x-api-key", "x-token", "token", "password"}

_secrets: WeakSet[Secrets] = WeakSet()  # of every gateway in this process
_settings = {"level": "info", "format": "text"}


def configure(level: str, format: str) -> None:
    _settings.update(level=level, format=format)
    _logger.cache_clear()


def adopt_library_logs() -> None:
    """Sends the warnings of the SDK and the web server through our format and masking."""
    import logging

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            level = "error" if record.levelno >= logging.ERROR else "warning"
            _write(level, record.getMessage(), {"exc_info": record.exc_info or False})

    logging.getLogger().addHandler(Handler(logging.WARNING))


def hide(secrets: Secrets) -> None:
    _secrets.add(secrets)


def masked(text: str) -> str:
    for secrets in list(_secrets):
        text = secrets.mask(text)
    return text


def debug(event: str, **fields: Any) -> None:
    _write("debug", event, fields)


def info(event: str, **fields: Any) -> None:
    _write("info", event, fields)


def warning(event: str, **fields: Any) -> None:
    _write("warning", event, fields)


def error(event: str, **fields: Any) -> None:
    _write("error", event, fields)


def audit(event: str, **fields: Any) -> None:
    """Written at every level."""
    _logger().info(event, **fields)


def _write(level: str, event: str, fields: dict[str, Any]) -> None:
    if _LEVELS.index(level) >= _LEVELS.index(_settings["level"]):
        getattr(_logger(), level)(event, **fields)


@cache
def _logger() -> Any:
    import structlog  # slow to import, and many commands log nothing

    steps = structlog.processors
    as_text = structlog.dev.ConsoleRenderer(colors=False, pad_event_to=0, sort_keys=False)
    # Our own logger, so that a program which embeds opdex keeps its structlog set-up.
    return structlog.wrap_logger(
        _Stderr(),
        processors=[
            steps.add_log_level,
            steps.TimeStamper("iso"),
            steps.format_exc_info,
            _masked,
            steps.JSONRenderer() if _settings["format"] == "json" else as_text,
        ],
    ).bind()


class _Stderr:
    def _print(self, line: str) -> None:
        print(line, file=sys.stderr, flush=True)

    debug = info = warning = error = _print


def _masked(_logger: Any, _level: str, event: MutableMapping[str, Any]) -> Any:
    return _without_secrets(event)


def _without_secrets(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            key: MASK if str(key).lower().replace("_", "-") in _SECRET_KEYS else _without_secrets(v)
            for key, v in value.items()
        }
    if isinstance(value, list | tuple):
        return [_without_secrets(item) for item in value]
    return value if isinstance(value, int | float | None) else masked(str(value))
