"""Making a traced agent's spans join the experiment's trace. OpenTelemetry is used only if the agent has it."""

import importlib
import os
import secrets
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from typing import Any
from urllib.parse import quote

from scorestream.spans.reading import OWN_PREFIX

_RUN_ATTRIBUTE = f"{OWN_PREFIX}offline_run"
_FLUSH_SECONDS = 5


def traceparent(trace_id: str) -> str:
    """The header of W3C's Trace Context, for a sampled trace."""
    return f"00-{trace_id}-{secrets.token_hex(8)}-01"


class Tracing:
    """Each span of this process and its children names the run, so even one in another trace is not production's."""

    def __init__(self, run: str) -> None:
        self._run = run
        others = os.environ.get("OTEL_RESOURCE_ATTRIBUTES")
        own = f"{_RUN_ATTRIBUTE}={quote(run, safe='')}"
        os.environ["OTEL_RESOURCE_ATTRIBUTES"] = f"{others},{own}" if others else own
        self._api = _installed("opentelemetry.trace")
        self._providers: list[weakref.ref[Any]] = []
        self._flushing: threading.Thread | None = None
        if sdk := _installed("opentelemetry.sdk.trace"):
            self._watch_providers(sdk)

    @contextmanager
    def inside(self, trace_id: str) -> Iterator[None]:
        """The parent is remote, so the agent's outermost span counts as its trace's root."""
        if (api := self._api) is None:
            yield
            return
        parent = api.SpanContext(
            int(trace_id, 16), secrets.randbits(63) + 1, True, api.TraceFlags(api.TraceFlags.SAMPLED)
        )
        with api.use_span(api.NonRecordingSpan(parent)):
            yield

    def _watch_providers(self, sdk: Any) -> None:
        """LangSmith, for one, makes its provider in mid-call, with a resource that ignores the environment.

        So the constructor is wrapped, and each provider marks its spans one by one.
        """
        construct = sdk.TracerProvider.__init__

        def watch(provider: Any) -> None:
            marker = sdk.SpanProcessor()
            marker.on_start = lambda span, parent_context=None: span.set_attribute(_RUN_ATTRIBUTE, self._run)
            marker.force_flush = lambda timeout_millis=0: True
            provider.add_span_processor(marker)
            self._providers.append(weakref.ref(provider))

        @wraps(construct)
        def construct_and_watch(provider: Any, *arguments: Any, **keywords: Any) -> None:
            construct(provider, *arguments, **keywords)
            watch(provider)

        sdk.TracerProvider.__init__ = construct_and_watch
        if isinstance(existing := self._api.get_tracer_provider(), sdk.TracerProvider):
            watch(existing)

    def flush(self) -> None:
        """An exporter whose server is away retries for long, so a flush that is still going is not waited for again."""
        if self._providers and not (self._flushing and self._flushing.is_alive()):
            self._flushing = threading.Thread(target=self._flush_all, daemon=True)
            self._flushing.start()
            self._flushing.join(_FLUSH_SECONDS)

    def _flush_all(self) -> None:
        for reference in self._providers:
            if provider := reference():
                provider.force_flush()


def _installed(module: str) -> Any:
    with suppress(ImportError):
        return importlib.import_module(module)
    return None
