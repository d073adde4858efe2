"""kgzoo serve"""

from pathlib import Path

import click

from kgzoo.service.server import LOOPBACK, Access, listen

from .linking_options import FILE


@click.command()
@click.argument("store", type=FILE)
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Default: any free one.")
@click.option("--host", default=LOOPBACK, show_default=True, help="Any but this machine's own needs a token.")
@click.option("--token", envvar="KGZOO_TOKEN", show_envvar=True, help="What each request must give.")
@click.option(
    "--allow-origin",
    "origins",
    multiple=True,
    metavar="URL",
    help="Let this site's pages ask, as OpenRefine's do.",
)
def serve(store: Path, port: int, host: str, token: str | None, origins: tuple[str, ...]) -> None:
    """Match records against STORE over HTTP, for OpenRefine or for your own programs. It is only read."""
    server, address = listen(
        store.absolute(), host, port, Access(token, [origin.rstrip("/") for origin in origins])
    )
    click.echo(address)
    click.echo(
        f"That is the reconciliation endpoint. POST a record as JSON to {address}match. Ctrl+C ends it.",
        err=True,
    )
    server.run()
