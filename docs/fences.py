"""A hook for MkDocs, which takes nothing after a code block's language. Only the tests read that."""

import re


def on_page_markdown(markdown: str, **_: object) -> str:
    return re.sub(r"(?m)^(```\w+) .*$", r"\1", markdown)
