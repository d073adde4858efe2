"""kgzoo review"""

import webbrowser
from pathlib import Path
from threading import Thread

import click

import kgzoo

from .linking_options import FILE


@click.command()
@click.argument("file", type=FILE)
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Default: any free one.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def review(file: Path, port: int, no_browser: bool) -> None:
    """Check the links or clusters of the store FILE in your browser. Every answer is saved at once."""
    from kgzoo.review.server import listen

    project = kgzoo.Project(file)
    server, address = listen(project.path, project.learn, port)
    click.echo(address)
    click.echo(
        "Open that address on this machine. Each answer is saved at once. Ctrl+C ends the review.", err=True
    )
    if not no_browser:
        Thread(target=webbrowser.open, args=[address], daemon=True).start()
    server.serve_forever()
