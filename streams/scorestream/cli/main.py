"""The `scorestream` command: registers the subcommands, and turns errors into one sentence and an exit status."""

import gc
import importlib
import io
import os
import re
import sys
from collections.abc import Collection
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup, TyperOption

from scorestream.cli.options import HELP_ORDER, PANELS, Config
from scorestream.cli.output import printable
from scorestream.cli.queries import add_query_options
from scorestream_client.errors import ScorestreamError


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"scorestream {version('scorestream')}")
        raise typer.Exit


def _root(
    config: Config = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    """Score AI agents' traces from their outcomes and feedback. New here? Run `scorestream demo`."""


class _Commands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        """Keep the order of `PANELS` in `--help`. Typer would put every group after the plain commands."""
        return list(HELP_ORDER)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _refuse_repeats(ctx, args, set())
        return super().parse_args(ctx, args)


def _refuse_repeats(ctx: Any, args: list[str], seen: set[str]) -> None:
    """Of an option that takes one value and is given twice, Typer would keep the last and say nothing."""
    _, rest, given = ctx.command.make_parser(ctx).parse_args(list(args))
    for option in given:
        if isinstance(option, TyperOption) and not (option.multiple or option.is_flag or option.count):
            if option.opts[0] in seen:
                raise typer.BadParameter("takes one value, and was given more than once", ctx, option)
            seen.add(option.opts[0])
    if isinstance(ctx.command, TyperGroup) and rest and (command := ctx.command.get_command(ctx, rest[0])):
        _refuse_repeats(command.context_class(command, ctx, rest[0], **command.context_settings), rest[1:], seen)


def build(asked: Collection[str] = HELP_ORDER) -> typer.Typer:
    """Only the commands in `asked` get their queries' options, which are slow to load."""
    app = typer.Typer(
        cls=_Commands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, callback=_root
    )
    for panel, names in PANELS.items():
        for name in names:
            module = importlib.import_module(f"scorestream.cli.commands.{name.replace('-', '_')}")
            if name in asked:
                add_query_options(module)
            if hasattr(module, "group"):
                app.add_typer(module.group, name=name, rich_help_panel=panel)
            else:
                app.command(rich_help_panel=panel)(getattr(module, name))
    return app


def _fail(sentence: str, status: int) -> NoReturn:
    print(f"Error: {printable(sentence)}", file=sys.stderr)
    sys.exit(status)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A name may not fit the terminal's encoding.
    for argument in sys.argv[1:]:
        # Undecodable bytes arrive as surrogates, which may name a file but nothing in Kafka or Postgres.
        if re.search("[\udc80-\udcff]", argument) and not os.path.exists(argument):
            _fail("An argument holds bytes that are not text in this locale: set LANG=C.UTF-8, and send UTF-8.", 2)
    try:
        app = build(sys.argv[1:])
        gc.freeze()  # The modules stay until the end, and walking them takes a tenth of a short command's time.
        app(prog_name="scorestream")
    except ScorestreamError as error:
        _fail(str(error), 1)
