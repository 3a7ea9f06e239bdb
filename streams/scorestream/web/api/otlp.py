"""The routes that take traces and logs over OTLP/HTTP. OpenTelemetry specifies them, so /openapi.json does not."""

from collections.abc import Callable, Mapping
from functools import partial

from fastapi import APIRouter, HTTPException, Request, Response

from scorestream.spans.otlp import replies
from scorestream.spans.otlp.requests import Export, export_logs, export_traces
from scorestream.web.messages import ENCODINGS
from scorestream.web.sdk_keys import PATIENCE_SECONDS, KeyTenant, StoredHorizons
from scorestream.web.service import Service, Shared
from scorestream_client.errors import InvalidEvent, in_own_words

router = APIRouter(include_in_schema=False)

_TRACES = ("/v1/traces", "/api/public/otel/v1/traces", "/langsmith/otel/v1/traces")
_LOGS = "/v1/logs"
PATHS = frozenset((*_TRACES, _LOGS))
OTLP_BYTES = 64 * 1024 * 1024
"""The size that OTLP recommends, and up to which exporters send. They do not retry a 413."""
_JSON, _PROTOBUF = "application/json", "application/x-protobuf"


def _media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


def refusal(request: Request, status: int, detail: str, headers: Mapping[str, str] | None) -> Response:
    """Exporters retry a 503, and drop what gets any other refusal of ours."""
    is_json = _media_type(request) != _PROTOBUF
    return Response(replies.failure(detail, is_json), status, headers, _JSON if is_json else _PROTOBUF)


async def _take(
    read: Callable[[bytes, bool, str | None], Export],
    rejected_name: str,
    request: Request,
    service: Service,
    key_tenant: str | None,
) -> Response:
    media_type, encoding = _media_type(request), request.headers.get("content-encoding", "").strip().lower()
    if media_type not in (_JSON, _PROTOBUF):
        raise HTTPException(415, f"Send Content-Type: {_PROTOBUF} or {_JSON}.")
    if encoding not in ("", "identity", *ENCODINGS):
        raise HTTPException(415, f"Send the body plain, or with Content-Encoding: {' or '.join(ENCODINGS)}.")
    is_json, encoding = media_type == _JSON, encoding if encoding in ENCODINGS else ""
    try:
        async with service.receiver.parsed(
            request, key_tenant, lambda body: read(body, is_json, key_tenant), OTLP_BYTES, encoding
        ) as export:
            await service.span_intake.deliver(export.messages, PATIENCE_SECONDS)
    except InvalidEvent as error:
        raise HTTPException(400, in_own_words(str(error), message="The body") + ".") from None
    said = export.rejected.reason.partition(": ")[2] if export.rejected.count else export.warning
    return Response(replies.success(rejected_name, export.rejected.count, said, is_json), media_type=media_type)


async def take_traces(request: Request, service: Shared, key_tenant: KeyTenant, horizons: StoredHorizons) -> Response:
    return await _take(partial(export_traces, horizons=horizons), "rejectedSpans", request, service, key_tenant)


for _path in _TRACES:
    router.post(_path)(take_traces)


@router.post(_LOGS)
async def take_logs(request: Request, service: Shared, key_tenant: KeyTenant, horizons: StoredHorizons) -> Response:
    return await _take(partial(export_logs, horizons=horizons), "rejectedLogRecords", request, service, key_tenant)
