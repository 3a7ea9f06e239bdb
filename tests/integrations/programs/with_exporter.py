"""Sends one batch by OpenTelemetry's own exporter: `python with_exporter.py ADDRESS KEY RUNS COMPRESSION`."""

import logging
import os
import sys

from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

address, key, runs, compression = sys.argv[1:]
logging.basicConfig(stream=sys.stdout, format="%(message)s")
provider, batch = TracerProvider(), InMemorySpanExporter()
provider.add_span_processor(SimpleSpanProcessor(batch))
for _ in range(int(runs)):
    attributes = {"gen_ai.operation.name": "chat", "gen_ai.prompt": os.urandom(50_000).hex()}
    provider.get_tracer("agent").start_span("chat", attributes=attributes).end()

exporter = OTLPSpanExporter(f"{address}/v1/traces", headers={"x-api-key": key}, compression=Compression(compression))
print(exporter.export(batch.get_finished_spans()).name)
