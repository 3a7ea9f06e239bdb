"""The limits on what a message may hold."""

MESSAGE_BYTES = 1_000_000
ID_BYTES = 512
COMMENT_BYTES = 16_000
NESTING_LEVELS = 64
DIGITS = 4_000
"""A whole number with this many digits may become text, since Python reads none of over 4,300."""
LIST_ITEMS = 10_000
TAGS = 100
CALLS = 1_000
WINDOW_SECONDS = 10 * 365 * 86_400


SCORES_BYTES = 64_000
"""Scores are never cut, so a list or dict of them that is larger than this fails."""
