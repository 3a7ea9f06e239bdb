import logging

import typer
from rich.text import Text

from scorestream.cli.options import Config, Json, read_settings
from scorestream.cli.output import out, print_json, printable

_STYLES = {"ok": "green", "warning": "yellow", "failed": "bold red"}


def doctor(as_json: Json = False, config: Config = None) -> None:
    """Check the connections, topics and schema, and say what to mend. Exits 1 if a check fails."""
    from scorestream.indirect.raw import TO_PASTE
    from scorestream.upkeep.doctor import examine

    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)  # Its failures come back as findings.
    findings = examine(read_settings())
    if as_json:
        print_json(findings)
    else:
        for found in findings:
            status = (f"{found.status:8}", _STYLES[found.status])
            message, _, settings = found.message.partition(TO_PASTE)
            out.print(Text.assemble(status, f"{found.check:16}", printable(message)), soft_wrap=True)
            for line in settings.split("\n") if settings else ():
                out.print(Text(f"{'':24}{printable(line)}"), soft_wrap=True)
    if any(found.status == "failed" for found in findings):
        raise typer.Exit(1)
