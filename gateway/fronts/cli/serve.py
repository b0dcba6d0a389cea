"""`opdex` with no command."""

import asyncio
import atexit
import gc
import os
import sys

from gateway.config.records import Config
from gateway.core.gateway import Gateway
from gateway.system import log
from gateway.system.lazy_models import models_built_on_first_use


def serve(config: Config) -> None:
    is_traced = "opentelemetry.sdk" in sys.modules
    if not is_traced:  # a tracer's exit function was registered before this one, and must run
        # Threads may be inside native code, which does not survive the interpreter's clean-up.
        # Exit functions run last in, first out, so all that serving registers run before this.
        atexit.register(_exit_at_once)
    try:
        _serve(Gateway(config), is_traced=is_traced)
    except BaseException:
        atexit.unregister(_exit_at_once)  # the failure sets the exit code
        raise


def _exit_at_once() -> None:
    os._exit(0)  # documented and public, despite its name


def _serve(gateway: Gateway, *, is_traced: bool) -> None:
    is_stdio = gateway.config.transport == "stdio"
    if is_stdio and sys.stdin.isatty():
        # A person is watching, who wants a bad spec to end the program.
        for api in gateway.apis():
            log.info(f"{api.title}: {api.included_count} operations. Waiting for an MCP client.")
    if is_stdio and gateway.awaits_long_compile:
        sys.setswitchinterval(0.0001)  # loading waits this long after each of many small reads
        gateway.start()  # another process does that work, so it can overlap the SDK's import
    with models_built_on_first_use():
        from gateway.fronts.mcp import sdk
        from gateway.fronts.mcp.server import McpFront

    log.adopt_library_logs()
    front = McpFront(gateway)
    if not is_traced:
        sdk.drop_tracing(front.server)
    gc.freeze()  # what is imported stays, so later collections can skip it
    gc.set_threshold(10_000)  # the default would walk the objects of calls in flight many times
    gc.enable()
    sys.setswitchinterval(0.001)  # a call gives way to a busy thread at each read and write
    if is_stdio:
        from gateway.fronts.mcp.stdio import serve_stdio

        asyncio.run(serve_stdio(front))
        gateway.raise_load_failure()
    else:
        from gateway.fronts.http.server import serve_http

        serve_http(front)
