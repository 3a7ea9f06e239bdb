"""Making a traced agent's spans join the experiment's trace. OpenTelemetry is used only if the agent has it."""

import importlib
import os
import secrets
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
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
        has_api = find_spec("opentelemetry") and find_spec("opentelemetry.trace")
        self._api: Any = importlib.import_module("opentelemetry.trace") if has_api else None
        self._marked: object = None
        self._flushing: threading.Thread | None = None

    @contextmanager
    def inside(self, trace_id: str) -> Iterator[None]:
        """The parent is remote, so the agent's outermost span counts as its trace's root."""
        if (api := self._api) is None:
            yield
            return
        self._mark(api.get_tracer_provider())
        parent = api.SpanContext(
            int(trace_id, 16), secrets.randbits(63) + 1, True, api.TraceFlags(api.TraceFlags.SAMPLED)
        )
        with api.use_span(api.NonRecordingSpan(parent)):
            yield

    def _mark(self, provider: Any) -> None:
        """A resource that is made by hand does not read the environment, so its provider's spans are each marked."""
        sdk: Any = sys.modules.get("opentelemetry.sdk.trace")
        if sdk and provider is not self._marked and hasattr(provider, "add_span_processor"):
            self._marked = provider
            if _RUN_ATTRIBUTE not in getattr(getattr(provider, "resource", None), "attributes", ()):
                marker = sdk.SpanProcessor()
                marker.on_start = lambda span, parent_context=None: span.set_attribute(_RUN_ATTRIBUTE, self._run)
                marker.force_flush = lambda timeout_millis=0: True
                provider.add_span_processor(marker)

    def flush(self) -> None:
        """An exporter whose server is away retries for long, so a flush that is still going is not waited for again."""
        flush = self._api and getattr(self._api.get_tracer_provider(), "force_flush", None)
        if flush and not (self._flushing and self._flushing.is_alive()):
            self._flushing = threading.Thread(target=flush, daemon=True)
            self._flushing.start()
            self._flushing.join(_FLUSH_SECONDS)
