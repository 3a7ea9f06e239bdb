"""What a real SDK sends to `serve`: `make integrations` records it, and `make test` sends it again.

Set RECORD_SDKS=1 to have `make integrations` write the recordings anew.
"""

import gzip
import json
import os
import re
import threading
from contextlib import contextmanager
from datetime import UTC, date, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import httpx
from google.protobuf.json_format import MessageToDict, ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support.serving import client_of
from tests.support.spans import START_NS

_PROTOBUF = "application/x-protobuf"
_DAY = datetime.fromtimestamp(START_NS // 10**9, UTC).date()
_DAY_NS = 86_400 * 10**9


def save_recording(path, recorded):
    if os.environ.get("RECORD_SDKS"):
        path.write_text(json.dumps(recorded, indent=0) + "\n")


@contextmanager
def recorder(server):
    """A proxy for the server, with its `url` and the `requests` that it has carried."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def carry(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            reply = client.request(self.command, self.path, content=body, headers=list(self.headers.items()))
            requests.append(_kept(self, body) | {"status": reply.status_code})
            self.send_response(reply.status_code)
            self.send_header("content-type", reply.headers.get("content-type", "text/plain"))
            self.end_headers()
            self.wfile.write(reply.content)

        do_GET = do_POST = do_PATCH = do_DELETE = carry

        def log_message(self, *_):
            pass

    with client_of(server) as client, ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.05,), daemon=True).start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{proxy.server_port}", requests=requests)
        proxy.shutdown()


def replay(server, key, requests):
    """Each request must get the status that the SDK got."""
    with client_of(server) as client:
        for request in requests:
            body = request["body"].encode()
            if request["type"] == _PROTOBUF:
                body = ParseDict(json.loads(body), ExportTraceServiceRequest()).SerializeToString()
            headers = {"content-type": request["type"]} | ({} if request["basic"] else {"x-api-key": key})
            auth = httpx.BasicAuth("any", key) if request["basic"] else None
            reply = client.request(request["method"], request["path"], content=body, headers=headers, auth=auth)
            assert reply.status_code == request["status"], reply.text


def _kept(request, body):
    """The request as text, without its key."""
    kind = request.headers.get("content-type", "")
    if request.headers.get("content-encoding") == "gzip":
        body = gzip.decompress(body)
    if kind == _PROTOBUF:
        spans = MessageToDict(ExportTraceServiceRequest.FromString(body))
        body = json.dumps(_without_machine(spans), separators=(",", ":")).encode()
    basic = request.headers.get("authorization", "").startswith("Basic ")
    return {
        "method": request.command,
        "path": request.path,
        "type": kind,
        "basic": basic,
        "body": _backdated(body.decode()),
    }


def _without_machine(value):
    """Drops the frames of tracebacks, and the folders of paths."""
    if isinstance(value, dict):
        return {name: _without_machine(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(_without_machine, value))
    if not isinstance(value, str):
        return value
    if "Traceback (most recent call last)" in value:
        value = re.sub(r"(?m)^  .*\n", "", value)
    return re.sub(r"(?:/[\w.-]+)+/(?=\w+\.py\b)", "", value)


def _backdated(text):
    """Moves every time back by whole days, so that none lies in the future of a machine that replays it."""
    back = datetime.now(UTC).date() - _DAY
    text = re.sub(r'(?<=UnixNano":")\d+', lambda found: str(int(found[0]) - back.days * _DAY_NS), text)
    return re.sub(r"\d{4}-\d\d-\d\d(?=T\d\d:)", lambda found: str(date.fromisoformat(found[0]) - back), text)
