"""What looks like a secret. Tags never hold one, and `[redact]` can take them out of text."""

import re
from functools import lru_cache

_BODY = r"[A-Za-z0-9_-]"
_PREFIXES = (
    *("sk-", "[sr]k_(?:live|test)_", "whsec_", "ssk_", "gh[pousr]_", "github_pat_", "glpat-", "xox[abeprs]-", "xapp-"),
    *("hf_", "gsk_", "xai-", "pplx-", "r8_", "lsv2_", "tvly-", "npm_", "pypi-", "AIza", r"ya29\."),
    *("nvapi-", "pcsk_", "shpat_", "dop_v1_", "GOCSPX-", r"hvs\."),
)
API_KEY = re.compile(
    "|".join(
        (
            # A key has a digit or a capital, which a name such as sk-learn-compatible-models has not.
            rf"(?<!{_BODY})(?:{'|'.join(_PREFIXES)})(?={_BODY}*?[0-9A-Z]){_BODY}{{16,}}",
            r"(?<![A-Za-z0-9])A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])",  # An access key of AWS.
            rf"(?<!{_BODY})eyJ{_BODY}{{8,}}+\.{_BODY}{{8,}}+\.{_BODY}*+",  # A JSON Web Token.
            rf"(?<!{_BODY})SG\.{_BODY}{{16,}}+\.{_BODY}{{16,}}+",  # SendGrid.
            rf"(?<!{_BODY})dapi[0-9a-f]{{32}}",  # Databricks.
            r"(?<=hooks\.slack\.com/services/)\w++/\w++/\w{16,}",
            r"(?<=Authorization: Token )\w{16,}",
            r"(?<=[Bb]earer )(?=[A-Za-z._~+/-]*+\d)[\w.~+/-]{16,}=*",
            r"(?<=Basic )(?=[A-Za-z+/]*+[\d=])[A-Za-z0-9+/]{14,}=*",
            r"(?<=://)[^\s/:@]*+:[^\s/@]++(?=@)",  # The user and password in a URL.
            r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?:[A-Za-z0-9+/=\s]|\\n)*+"
            r"(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?",
        )
    ),
    re.ASCII,
)
"""The forms of well-known services' keys, and of credentials in headers and URLs."""

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SECRET_WORDS = re.compile(
    r"(?:token|secret|passw(?:or)?d|passphrase|credential|authorization|cookie|bearer)\b|\b(?:jwt|dsn|pwd)\b"
    r"|(?:secret|password|credential|cookie)s\b|connection ?string\b"
    r"|(?:api|access|private|secret|auth|signing|encryption|master|session|subscription|licen[cs]e) ?keys?\b"
    r"|\b(?:ssh|hmac|app|account|admin|deploy|service|openai|open ai|anthropic|gemini|azure|aws|stripe) ?keys?\b"
    r"|(?:access|refresh|auth) ?tokens\b|\b(?:db|smtp|admin|user|root) ?(?:pass|pw)$|\b(?:auth|otp|passcode|cvv)$"
)
_ABOUT_ONE = frozenset(
    {"id", "name", "alias", "type", "kind", "source", "method", "mode", "status", "scope", "enabled", "consent"}
    | {"count", "limit", "budget", "usage", "cost", "length", "latency", "ms", "seconds", "at", "policy"}
)
"""A name that ends in one of these words tells about a secret or a model's tokens, as `token_count` does."""
_RANDOM = re.compile(r"[A-Za-z0-9+]{32,}")
_ASSIGNED = re.compile(r"""(?<![\w-])([\w-]++)(?:=|["'] ?: ?["'])[^\s&;"']""")
"""A name that is given a value, as in a URL's query, a connection string or JSON."""
_SIGNED = re.compile(r"[?&](?:key|sig|[\w-]{0,20}signature)=[^&]{8}|^(?:bearer|token) [\w.~+/=-]{16,}$", re.IGNORECASE)


@lru_cache(maxsize=1024)
def names_a_secret(name: str) -> bool:
    """Whether a key such as `access_token` or `X-Api-Key` says that its value is a secret."""
    words = [word.lower() for word in _WORD.findall(name)]
    return bool(_SECRET_WORDS.search(" ".join(words))) and words[-1] not in _ABOUT_ONE


@lru_cache(maxsize=1024)
def holds_a_secret(text: str) -> bool:
    """Also true of a long run of digits and letters of both cases, which no hash or UUID has."""
    if _SIGNED.search(text) or any(map(names_a_secret, _ASSIGNED.findall(text))):
        return True
    runs = _RANDOM.findall(text)
    return bool(API_KEY.search(text)) or any(run.lower() != run != run.upper() and not run.isalpha() for run in runs)


def is_secret(name: str, value: str) -> bool:
    """Whether a tag looks like a secret. Reports and webhooks show tags, which outlast the payloads."""
    return names_a_secret(name) or holds_a_secret(name) or holds_a_secret(value)


def without_secrets(tags: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in tags.items() if not is_secret(name, value)}
