"""Measure `kgzoo align` on tables of names in English and in another language.

Usage: python benchmarks/languages.py [ENCODER]

Results go to benchmarks/results/languages.json. The three kinds of things count as one task.
"""

import sys
import tempfile
from pathlib import Path

import atlas
from linking_tasks import thin_tables
from matchers import leave_out
from measure import record

import kgzoo


def measure(language: str, encoder: str | None) -> dict:
    links, reference, links_among_strangers, strangers = [], [], 0, 0
    for kind in atlas.KINDS:
        with tempfile.TemporaryDirectory() as folder:
            task = atlas.write(kind, language, Path(folder))
            found = kgzoo.align(task.left, task.right, encoder=encoder).links
            apart = kgzoo.align(*thin_tables(task, Path(folder), 0, share=0)[:2], encoder=encoder)
        links_among_strangers += len(apart.links)
        strangers += len(apart.links) + apart.summary["left"]["unmatched"]
        links += [(kind + left, kind + right, probability) for left, right, probability in found]
        reference += [(kind + left, kind + right) for left, right in task.reference]
    return kgzoo.score(links, reference) | {"strangers_linked": links_among_strangers / strangers}


if __name__ == "__main__":
    leave_out("cldr")
    encoder = "".join(sys.argv[1:]) or None
    for language in atlas.LANGUAGES:
        result = measure(language, encoder)
        record("languages", f"{language} {encoder}", {"language": language, "encoder": encoder} | result)
        print(language, result, flush=True)
