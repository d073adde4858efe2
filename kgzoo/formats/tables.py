"""Tab-separated files, read so that every mistake can be traced to its line."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from kgzoo.errors import KgzooError


def decode(content: bytes, path: Path) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise KgzooError(f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from None


def read_text(path: Path) -> str:
    """The text with every line end as `\\n`."""
    try:
        return decode(path.read_bytes(), path).replace("\r\n", "\n").replace("\r", "\n")
    except OSError as error:
        raise KgzooError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


@dataclass(frozen=True)
class Table:
    """A headerless file with the given columns. Iterating yields line numbers and cells."""

    path: Path
    columns: Sequence[str]
    separator: str | None = "\t"
    """None stands for any white space."""
    free_text_last: bool = False
    """The last column may be empty or hold the separator."""

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        width = len(self.columns)
        for number, line in enumerate(read_text(self.path).split("\n"), 1):
            if not (line := line.rstrip()):
                continue
            if self.free_text_last:
                cells = [cell.strip() for cell in f"{line}\t".split(self.separator, width - 1)]
            elif self.separator is None:
                cells = line.split()
            else:
                cells = [cell.strip() for cell in line.split(self.separator)]
            if len(cells) != width or "" in cells[: width - self.free_text_last]:
                raise self.error(
                    number,
                    f"expected {width} columns ({', '.join(self.columns)}) but found "
                    f"{sum(map(bool, cells))} in {line[:80]!r}. Separate the columns by one tab each.",
                )
            yield number, cells

    def error(self, line: int, problem: str) -> KgzooError:
        return KgzooError(f"{self.path}, line {line}: {problem}")
