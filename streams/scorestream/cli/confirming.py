"""Asking before a command deletes or rescores."""

import sys

import typer

from scorestream_client.errors import ScorestreamError


def confirm(question: str, yes: bool) -> None:
    """Returns only after `--yes`, or a yes on a terminal. What a pipe holds is nobody's answer to this question."""
    if yes:
        return
    if not (sys.stdin and sys.stdin.isatty()):
        raise ScorestreamError(f"{question} There is no terminal to ask on: to go on, run it again with --yes.")
    typer.confirm(question, abort=True, err=True)
