"""Take the picture of the review page, on invented people. It needs Chromium and its driver.

Usage: python docs/screenshot.py
"""

import sys
import tempfile
from pathlib import Path
from threading import Thread

import kgzoo
from kgzoo.review.server import listen

ROOT = Path(__file__).parents[1]
sys.path += [str(ROOT / "tests"), str(ROOT / "benchmarks")]

import browsers  # noqa: E402
from registers import people, write_rows  # noqa: E402

FIRMS = ("Aldby Mills", "Corvale Glass", "Fenwold Rail", "Garrow Books", "Hythe Marine")
CLUBS = ("Eskham Choir", "Brenton Rowers", "Dunmere Chess Club")
ANN = {"name": "Ann Marie Lee", "born": "1971-03-02", "town": "Aldby", "postcode": "40213"}
ANNS = {
    "b-ann": {"name": "Lee, Ann", "born": "1971-03-02", "town": "Brenton", "postcode": "40218"},
    "b-anna": {
        "name": "Anna Marie Lee",
        "born": "1917-03-02",
        "town": "Aldby",
        "postcode": "40231",
    },
}


def save(folder: Path, rows: dict) -> Path:
    folder.mkdir()
    members = [
        {"id": id, "firm_id": f"f{n % len(FIRMS)}", "club_id": f"c{n % len(CLUBS)}", **row}
        for n, (id, row) in enumerate(rows.items())
    ]
    write_rows(folder / "people.csv", members)
    for table, names in (("firms", FIRMS), ("clubs", CLUBS)):
        write_rows(
            folder / f"{table}.csv", [{"id": f"{table[0]}{n}", "name": own} for n, own in enumerate(names)]
        )
    return folder


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        left, right = people(300)
        sides = (
            save(Path(scratch, "members"), left | {"a-ann": ANN}),
            save(Path(scratch, "donors"), right | ANNS),
        )
        project = kgzoo.align(*sides).project
        server, address = listen(project.path, project.learn)
        Thread(target=server.serve_forever, daemon=True).start()
        browser = browsers.start("chromium")
        browser.open(f"{address}#view=pair&left=a-ann&right=b-ann", width=1300)
        browser.driver.save_screenshot(ROOT / "docs" / "review.png")
        browser.driver.quit()
