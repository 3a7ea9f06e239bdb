"""With `[redact]`, a secret reaches Kafka only from those who write there themselves, and never gets further."""

import json
from base64 import b64decode

from scorestream import Client, RewardFunction
from tests.support import spans
from tests.support.serving import client_of, make_key

ADDRESS = "ann@shop.example"
CONFIG = '[redact]\nkinds = ["email"]\n[spans]\nsettle = "0.1s"'


def outcome(urn):
    return {"trace_urn": urn, "status": "failure", "input": f"Mail {ADDRESS}", "error": f"No mailbox {ADDRESS}"}


def signal(urn):
    return {"trace_urn": urn, "feedback_source": "USER_CORRECTION", "comment": f"It is {ADDRESS}"}


def traced():
    return spans.protobuf(spans.run(spans.new_trace(), error=f"No mailbox {ADDRESS}", question=f"Mail {ADDRESS}"))


def test_no_way_in_lets_a_secret_through(make_site):
    def on_kafka(*topics):
        return b"".join(message.value() for topic in topics for message in site.messages(topic))

    site = make_site(CONFIG, partitions=1)
    site.start("worker")
    server = site.start("serve", "--port", 0)
    with Client(settings=site.settings) as client:
        assert client.outcome(outcome("client")).input == "Mail [email]"
        client.signal(signal("client"))
    with RewardFunction(settings=site.settings, allow_mean=True) as rewards:
        rewards.score([outcome("rollout")])
    site.run("publish", "outcomes", "-", input=json.dumps(outcome("file")))
    site.run("publish", "signals", "-", input=json.dumps(signal("file")))
    with client_of(server, make_key(site, "admin")) as api:
        api.post("/v1/tenants/default/outcomes", json=outcome("http")).raise_for_status()
        api.post("/v1/tenants/default/signals", json=signal("http")).raise_for_status()
        api.post("/api/public/scores", json={"traceId": "http", "name": "note", "comment": ADDRESS}).raise_for_status()
        api.post("/v1/traces", content=traced(), headers={"Content-Type": "application/x-protobuf"}).raise_for_status()
    assert ADDRESS.encode() not in on_kafka("outcomes", "signals", "spans")

    site.send("outcomes", outcome("kafka"), outcome("refused") | {"status": "odd"})
    site.send("signals", signal("kafka"), signal("kafka"))
    site.send("spans", traced())
    site.wait(30)
    assert site.sql("SELECT input FROM outcomes") == [{"input": "Mail [email]"}] * 7
    comments = site.sql("SELECT comment FROM feedback_records WHERE feedback_source = 'USER_CORRECTION'")
    assert comments == [{"comment": "It is [email]"}] * 4
    [letter] = site.read("dead-letters")
    assert json.loads(b64decode(letter["payload"]))["error"] == "No mailbox [email]"
    assert ADDRESS not in f"{site.sql('SELECT * FROM outcomes')}{on_kafka('records', 'scores')}"
