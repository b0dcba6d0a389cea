"""`Gateway` joins the catalog, the call path and results. It knows nothing of MCP."""

import os
from collections.abc import Callable, Coroutine
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from msgspec.structs import replace

from gateway import log, settings
from gateway.catalog import review
from gateway.catalog.catalog import Catalog
from gateway.clients import Clients
from gateway.config import Config
from gateway.errors import ArgumentError, ConfigError, OpdexError, PolicyError
from gateway.loader import Loader
from gateway.model.caller import ANYONE, Answer, Ask, Caller
from gateway.model.journal import Journal
from gateway.model.media import essence
from gateway.model.operation import Effect
from gateway.model.request import Response
from gateway.model.result import Result
from gateway.model.store import Store
from gateway.secrets import Secrets
from gateway.state.memory import MemoryStore
from gateway.text import listings
from gateway.usage.recorder import Recorder

if TYPE_CHECKING:  # these are imported on first use: `opdex describe` needs none of them
    from gateway.invoker import Invoker
    from gateway.results.presenter import Presenter
    from gateway.results.select import Selection
    from gateway.runs import Run
    from gateway.sandbox import Sandbox

HITS = 8
_MOST_HITS = 50
_LONGEST_QUERY = 2000


class Gateway:
    """Searches, describes and calls the APIs of a config.

    Sources load on first use, which blocks. A method raises `OpdexError` when it cannot answer;
    an API's own error response is an `Answer` with `is_error` set.
    """

    def __init__(self, config: Config) -> None:
        self.config = config = settings.checked(config)
        self.sources = settings.sources(config)
        self.is_docs_only = settings.is_docs_only(config)
        self.secrets = Secrets(secret for source in self.sources for secret in source.secrets)
        log.hide(self.secrets)
        self.loader = Loader(config, self.sources)
        state = settings.expand(config.state, "state")
        self.store = _store(state)
        self.usage = Recorder(config.usage, state)
        self.clients = Clients(config, self.sources, self.store, self.secrets)
        log.hide(self.clients.keys)
        self.file_root = _file_root(config.file_root)
        _check_expressions(self.sources)

    async def __aenter__(self) -> Self:
        import asyncio

        await asyncio.to_thread(self.loader.load)
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()

    @property
    def catalog(self) -> Catalog:
        return self.loader.load()

    def warnings(self) -> list[str]:
        """About the specs: skipped operations, and sparse descriptions."""
        about_docs = not self.config.no_doc_warnings
        apis = self.catalog.sourced.values()
        return [line for api in apis for line in review.spec_warnings(api, about_docs=about_docs)]

    def search(
        self,
        query: str,
        *,
        tag: str | None = None,
        api: str | None = None,
        limit: int = HITS,
        explain: bool = False,
        caller: Caller = ANYONE,
    ) -> Answer:
        if limit < 1:
            raise ArgumentError("limit must be at least 1.")
        catalog = self.catalog
        caller = catalog.narrowed(caller, api)
        found = catalog.search(query[:_LONGEST_QUERY], caller, tag, min(limit, _MOST_HITS), explain)
        self.usage.searched(
            caller.name, self.secrets.mask(query[:_LONGEST_QUERY]), [hit.name for hit in found.hits]
        )
        return Answer(listings.found_text(found, self._unavailable(caller)), found)

    def tags(self, tag: str | None = None, *, page: int = 1, caller: Caller = ANYONE) -> Answer:
        listed = self.catalog.tags(caller).page((tag or "").strip(), page)
        return Answer(listings.tag_page_text(listed, self._unavailable(caller)), listed)

    def details(self, name: str, field: str | None = None, *, caller: Caller = ANYONE) -> Answer:
        from gateway.text.details import details_answer

        catalog = self.catalog
        api, position = catalog.find(name, caller)
        sources = catalog.id_sources(api, position)
        return details_answer(api.hit(position), api.signature(position), sources, field or "")

    async def call(
        self,
        name: str,
        arguments: Any = None,
        *,
        select: str | None = None,
        pages: int = 1,
        dry_run: bool = False,
        reads_only: bool = False,
        caller: Caller = ANYONE,
        ask: Ask | None = None,
        journal: Journal | None = None,
    ) -> Answer:
        """`ask` gets the person's consent. Without it, a call that needs consent is refused."""
        from gateway.composites import plan_of
        from gateway.invoker import Order
        from gateway.results.presenter import parse_select
        from gateway.text.results import result_answer

        self._require_calling()
        api, position = self.catalog.find(name, caller)
        if reads_only and api.effect(position) is not Effect.READ:
            raise PolicyError(
                f"{api.tool_name(position)} changes data, so call it with invoke_operation."
            )
        if plan := plan_of(api, position):
            self.usage.used(caller.name, api.tool_name(position))
            if plan.tool.steps:
                run = self._run(caller, ask, journal, dry_run)
                return await self._finished(
                    run, parse_select(select), caller, [], lambda: plan.perform(arguments, run.data)
                )
            name, arguments = plan.as_one_call(arguments)
            select = " | ".join(filter(None, (plan.tool.select, select)))
            pages = max(pages, plan.tool.pages)
            api, position = self.catalog.find(name, caller)
        transform = None if select else api.transforms.get(position)
        selection = parse_select(select or transform)
        order = Order(api, position, arguments, caller, pages, ask)
        if dry_run:
            request = self.invoker.preview(order)
            return Answer(f"Dry run; nothing was sent.\n{request}", {"request": request})
        result = self._saved(await self.invoker.run(order))
        precious = order.effect is not Effect.READ or pages > 1 or bool(transform)
        shown = await self.presenter.present(result, selection, caller.name, precious=precious)
        self.usage.shown(caller.name, order.name, len(shown.fitted.text))
        return result_answer(shown)

    async def run_script(
        self,
        code: str,
        *,
        dry_run: bool = False,
        caller: Caller = ANYONE,
        ask: Ask | None = None,
        journal: Journal | None = None,
    ) -> Answer:
        """`journal` is that of an earlier attempt, which ended in `ConsentNeeded`."""
        self._require_calling()
        run = self._run(caller, ask, journal, dry_run)
        printed: list[str] = []

        async def work() -> Any:
            value = await self._sandbox.run(code, run.call, run.journal, printed)
            return (
                {"printed": "".join(printed), "value": value}
                if printed and value is not None
                else value
            )

        return await self._finished(run, None, caller, printed, work)

    async def read_result(
        self, handle: str, *, select: str | None = None, offset: int = 0, caller: Caller = ANYONE
    ) -> Answer:
        from gateway.results.presenter import parse_select
        from gateway.text.results import result_answer

        if offset < 0:
            raise ArgumentError("offset cannot be negative.")
        handle = handle.strip().removeprefix("handle=")
        return result_answer(
            await self.presenter.recall(handle, parse_select(select), offset, caller.name)
        )

    async def close(self) -> None:
        if self.loader.current:
            self.loader.current.close()
        if "invoker" in vars(self):
            await self.invoker.close()
        if "_sandbox" in vars(self):
            await self._sandbox.close()
        await self.store.close()
        self.usage.close()

    @cached_property
    def invoker(self) -> "Invoker":
        from gateway.invoker import Invoker

        return Invoker(self.secrets, self.file_root, self.clients, self.usage)

    @cached_property
    def presenter(self) -> "Presenter":
        from gateway.results.presenter import Presenter

        return Presenter(self.store, self.config.response)

    @cached_property
    def _sandbox(self) -> "Sandbox":
        from gateway.sandbox import Sandbox

        return Sandbox()

    def _require_calling(self) -> None:
        if self.is_docs_only:
            raise PolicyError("This gateway only documents; to call, start it with --no-docs-only.")

    def _run(
        self, caller: Caller, ask: Ask | None, journal: Journal | None, dry_run: bool
    ) -> "Run":
        from gateway.runs import Run

        return Run(self.catalog, self.invoker, caller, ask, journal or Journal(), dry_run=dry_run)

    async def _finished(
        self,
        run: "Run",
        selection: "Selection | None",
        caller: Caller,
        printed: list[str],
        work: Callable[[], Coroutine[Any, Any, Any]],
    ) -> Answer:
        """A run's answer, which says what it wrote whether or not it succeeded."""
        from gateway.text.results import result_answer

        try:
            value, failure = await run.drive(work()), ""
        except OpdexError as error:
            value, failure = None, self.secrets.mask(str(error))
        output = "".join(printed).rstrip()
        is_text = value is None and bool(output or failure)
        response = Response(
            status=0,
            reason=failure or ("Dry run" if run.dry_run else "Done"),
            kind="text" if is_text else "json",
            data=output if is_text else value,
            failed=bool(failure),
            notes=(f"{run.calls} call{'s' * (run.calls != 1)}", *run.report()),
        )
        return result_answer(
            await self.presenter.present(Result(response), selection, caller.name, precious=True)
        )

    def _unavailable(self, caller: Caller) -> list[str]:
        failures = self.catalog.failures.items()
        lines = (
            f"({name} is unavailable: {error})" for name, error in failures if caller.may_use(name)
        )
        return [self.secrets.mask(line) for line in lines]

    def _saved(self, result: Result) -> Result:
        """Binary content also goes to a file, where there is a folder for that."""
        from gateway.calls.files import save

        response = result.response
        if response.kind != "binary" or self.file_root is None:
            return result
        try:
            kind = essence(response.headers.get("content-type", ""))
            note = f"saved as {save(self.file_root, response.data, kind)}"
        except OSError as error:
            note = f"not saved: {error.strerror}"
        return replace(result, response=response.noting(note))


def _store(url: str) -> Store:
    if not url:
        return MemoryStore()
    from gateway.state.redis import RedisStore

    return RedisStore(url)


def _file_root(given: str) -> Path | None:
    if given and not os.path.isdir(os.path.expanduser(given)):
        raise ConfigError(f"--file-root {given} is not a folder. Create it, or name another.")
    return Path(given).expanduser().resolve() if given else None


def _check_expressions(sources: list[settings.Source]) -> None:
    for source in sources:
        schemes = source.config.paging.items()
        paging = [(name, text) for name, p in schemes for text in (p.next, p.more, p.total) if text]
        for pattern, expression in (*source.config.transforms.items(), *paging):
            from gateway.results.presenter import parse_select

            try:
                parse_select(expression)
            except ArgumentError as error:
                raise ConfigError(f"In the config, for {pattern}: {error}") from None
