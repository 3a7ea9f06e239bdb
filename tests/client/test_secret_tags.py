"""No name or value that looks like a secret becomes a tag, on any way in."""

import json

import pytest

from scorestream.outcomes.plain import plain_outcome
from scorestream.spans.fitting import fit
from scorestream.spans.labels import tags
from scorestream_client.publishing.encoding import encode
from scorestream_schemas import ExecutionOutcome

SECRET_NAMES = "access_token accessToken X-Api-Key OPENAI_API_KEY apikey password db.passwd Authorization cookie"
SECRET_NAMES += " client_secret refresh_token_v2 aws_secret_access_key credentials jwt connectionString token"
SECRET_NAMES += " auth x-auth OPENAI_KEY stripeKey ssh_key db_pass passcode otp access_tokens"
SECRET_VALUES = [
    "sk-" + "a1B2" * 6,
    "ghp_" + "x9" * 18,
    "AKIA" + "ABCD2345" * 2,
    "Bearer " + "abc123" * 4,
    ".".join(["eyJ" + "a" * 12, "b" * 20, "c" * 20]),
    "postgresql://app:hunter2@db/main",
    "aB3" * 12,
    "https://shop.example/back?state=1&access_token=abc",
    "https://files.example/a?X-Amz-Signature=" + "0f" * 8,
    "Server=db;Pwd=hunter2;",
    '{"password": "hunter2"}',
    "Token " + "0f" * 20,
    "SG." + "ab-" * 7 + "." + "cd-" * 14,
    "https://hooks.slack.com/services/T0/B0/" + "aB3" * 8,
]
PLAIN = {
    "plan": "pro",
    "max_tokens": "100",
    "token_count": "7",
    "tokenizer": "small",
    "api_key_name": "staging",
    "cache_key": "a",
    "author": "team",
    "auth_provider": "sso",
    "first_pass": "yes",
    "answer_key": "b",
    "sampling": "max_tokens=100;top_k=4",
    "secretary": "yes",
    "commit": "0123456789abcdef" * 2 + "01234567",
    "request": "0af76519-16cd-43dd-8448-eb211c80319c",
    "library": "sk-learn-compatible-estimators",
    "weights": "Large-Model-3.1-70B-Instruct-Turbo-FP8",
    "page": "https://shop.example/a?b=1",
}


@pytest.mark.parametrize(
    "secret",
    [
        *({name: "abc"} for name in SECRET_NAMES.split()),
        *({"note": value} for value in SECRET_VALUES),
        {SECRET_VALUES[0]: "true"},
    ],
)
def test_a_secret_is_left_out_and_every_other_tag_is_kept(secret):
    run = {"trace_urn": "t", "status": "success", "tags": PLAIN | secret}
    assert tags(run["tags"]) == PLAIN
    encoded = encode(ExecutionOutcome, run)
    assert encoded.event.tags == json.loads(encoded.message.value)["tags"] == PLAIN
    assert json.loads(fit(run).body)["tags"] == PLAIN
    assert plain_outcome(json.dumps(run).encode())["tags"] == PLAIN
