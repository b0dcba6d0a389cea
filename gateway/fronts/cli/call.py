"""`opdex call`."""

import asyncio
import sys
from typing import Any

import click

from gateway.core import Gateway
from gateway.errors import ArgumentError
from gateway.fronts.cli.options import config_from, shared_options
from gateway.fronts.cli.output import finish, json_option
from gateway.model import jsons
from gateway.model.caller import Answer, Question


@click.command()
@click.argument("name")
@click.argument("pairs", nargs=-1, metavar="[KEY=VALUE]...")
@click.option("--select", help="A JMESPath expression to apply to the result.")
@click.option("--pages", default=1, help="Join up to this many pages.")
@click.option("--dry-run", is_flag=True, help="Show the request, and send nothing.")
@json_option
@shared_options
def call(
    name: str,
    pairs: tuple[str, ...],
    select: str | None,
    pages: int,
    dry_run: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Call an operation.

    A value becomes what the operation wants: count=5, labels='["a","b"]'.
    KEY:=VALUE gives exact JSON, such as due:=null.
    """
    gateway = Gateway(config_from(flags, log_level="warning"))
    arguments = _arguments(pairs)
    ask = _confirm if sys.stdin.isatty() else None

    async def run() -> Answer:
        async with gateway:
            answer = await gateway.call(
                name, arguments, select=select, pages=pages, dry_run=dry_run, ask=ask
            )
            if handle := answer.data.get("handle"):
                whole = await gateway.read_result(handle)
                _keep(handle, whole.data["body"])
            return answer

    finish(asyncio.run(run()), as_json)


def _keep(handle: str, body: Any) -> None:
    """A handle ends with this process, so what it holds goes to a file."""
    from gateway.folders import cache_dir, write_atomically

    path = cache_dir() / "results" / f"{handle}.json"
    try:
        write_atomically(path, jsons.encode(body))
        click.echo(f"The whole result is in {path}", err=True)
    except OSError:
        click.echo(jsons.dump(body), err=True)


async def _confirm(question: Question) -> bool:
    return click.confirm(f"{question.text}\n\nSend it?", err=True)


def _arguments(pairs: tuple[str, ...]) -> dict[str, Any]:
    grouped: dict[str, list[Any]] = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not equals:
            raise ArgumentError(f"Write each argument as key=value, not {pair[:60]!r}.")
        try:
            value = jsons.parse(text) if key.endswith(":") else text
        except ValueError as error:
            raise ArgumentError(f"{key}= needs JSON after it: {error}.") from None
        grouped.setdefault(key.removesuffix(":"), []).append(value)
    return {key: values if len(values) > 1 else values[0] for key, values in grouped.items()}
