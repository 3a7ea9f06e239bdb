import os
from enum import StrEnum
from typing import Annotated

import typer

from scorestream.cli.options import Config, Json, Tenant, open_database
from scorestream.cli.output import err, out, print_json, table
from scorestream_client.errors import ScorestreamError


class Role(StrEnum):
    READ = "read"
    WRITE = "write"
    REVIEW = "review"
    ADMIN = "admin"


def _name(text: str | None) -> str | None:
    from scorestream_schemas.fields import check_id

    if text == "":
        raise typer.BadParameter("must not be empty")
    try:
        return text and check_id(text)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


def create(
    role: Annotated[
        Role, typer.Option(case_sensitive=False, help="read, write or review, for one tenant; or admin, for all.")
    ],
    tenant: Annotated[str | None, typer.Option(callback=_name, help="The tenant of any key but an admin's.")] = None,
    name: Annotated[str | None, typer.Option(callback=_name, help="What the key is for, or who reviews.")] = None,
    token_file: Annotated[
        typer.FileText | None,
        typer.Option(encoding="utf-8-sig", errors="replace", help="Store the token in this file (- for stdin)."),
    ] = None,
    token_env: Annotated[
        str | None, typer.Option(metavar="VARIABLE", help="Store the token in this environment variable.")
    ] = None,
    config: Config = None,
) -> None:
    """Create a key and print its token, once. A token that you supply is not printed, and is safe to repeat."""
    from scorestream.upkeep.keys import create_key, new_token

    if role is Role.ADMIN and tenant is not None:
        raise typer.BadParameter("an admin key covers every tenant, so leave it out", param_hint="--tenant")
    if role is not Role.ADMIN and tenant is None:
        raise typer.BadParameter(
            f"a {role} key needs one; events that name none are in `default`", param_hint="--tenant"
        )
    if role is Role.REVIEW and name is None:
        raise typer.BadParameter("a review key needs one, since its labels are votes by that name", param_hint="--name")
    if token_file is not None and token_env is not None:
        raise typer.BadParameter("give it or --token-file, not both", param_hint="--token-env")
    if token_env is not None and token_env not in os.environ:
        raise ScorestreamError("--token-env names no variable that is set: give the variable's name, not its value.")

    supplied = token_file.read(4_096) if token_file else os.environ[token_env] if token_env else None
    token = new_token() if supplied is None else supplied.strip()
    with open_database() as connection:
        key = create_key(connection, token, role.value, tenant, name)
    if supplied is None:
        print(token)
        err.print(f"Created {role} key {key.id}. Keep the token: it cannot be shown again.")
    else:
        err.print(f"The token is stored as {role} key {key.id}.")


def list_(tenant: Tenant = None, json: Json = False, config: Config = None) -> None:
    """List the keys, without their tokens."""
    from scorestream.upkeep.keys import list_keys

    with open_database() as connection:
        keys = list_keys(connection, tenant)
    if json:
        print_json([key._asdict() for key in keys])
    elif keys:
        out.print(table(("id", "name", "role", "tenant", "created", "revoked"), keys))
    else:
        err.print("No keys. Create one with `scorestream keys create`.")


def revoke(
    key_id: Annotated[int, typer.Argument(metavar="ID", help="As `keys list` shows it.")], config: Config = None
) -> None:
    """Revoke a key at once, and sign its browsers out."""
    from scorestream.upkeep.keys import list_keys, revoke_key

    with open_database() as connection:
        if revoke_key(connection, key_id) is None:
            raise ScorestreamError(f"There is no key {key_id}: `scorestream keys list` shows their ids.")
        err.print(f"Revoked key {key_id}.")
        if all(key.revoked_at for key in list_keys(connection)):
            err.print("No valid key is left, so `serve` lets nobody in until you create one.")


group = typer.Typer(no_args_is_help=True, help="Create, list and revoke keys for the API and the dashboard.")
group.command()(create)
group.command("list")(list_)
group.command()(revoke)
