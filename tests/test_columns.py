"""Text by column, and lists of tokens, give what plain loops over the cells would."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from kgzoo.arrays import nth_best
from kgzoo.graph.columns import Cells, Column
from kgzoo.graph.graph import Graph
from kgzoo.graph.literals import Literal
from kgzoo.text.tokens import Tokens

quick = settings(max_examples=40, deadline=None, derandomize=True)
cell_lists = st.lists(st.tuples(st.integers(0, 3), st.text("aAb ", max_size=2)), max_size=8)


def listed(column):
    return list(zip(column.owners.tolist(), column.cells, strict=True))


@quick
@given(cell_lists, cell_lists)
def test_columns_hold_their_cells(cells, others):
    column, other = Column.of_cells(cells), Column.of_cells(others)
    assert listed(column) == sorted(set(cells))
    lowered = column.respelt([text.lower() for text in column.texts])
    assert listed(lowered) == sorted({(owner, text.lower()) for owner, text in cells if text})
    assert lowered.texts == sorted({text.lower() for _, text in cells if text})
    assert column.is_in(other).tolist() == [cell in others for cell in listed(column)]
    in_turn = dict.fromkeys(listed(column) + listed(other))
    assert listed(Column.joined([column, other])) == sorted(in_turn, key=lambda cell: cell[0])


@quick
@given(cell_lists, cell_lists, cell_lists)
def test_a_tables_cells_describe_a_graph_as_its_literals_do(names, surnames, towns):
    entities, by_predicate = ["d", "b", "a", "c"], {"name": names, "surname": surnames, "town": towns}
    cells = Cells(entities, {key: Column.of_cells(own) for key, own in by_predicate.items()})
    literals = {Literal(entities[row], key, text) for key, own in by_predicate.items() for row, text in own}
    ours, plain = (Graph.from_triples("left", [], entities, literals=own) for own in (cells, literals))
    assert list(ours.literals) == plain.literals == sorted(literals)
    assert (ours.names, ours.values) == (plain.names, plain.values)


@quick
@given(st.lists(st.lists(st.text("ab", max_size=3), max_size=3), max_size=4))
def test_tokens_are_recut_row_by_row(rows):
    letters = Tokens.of(rows).recut(list)
    assert letters.joined("") == ["".join(row) for row in rows]
    assert letters.counts().sum(1).tolist() == [len("".join(row)) for row in rows]


def test_nth_best_is_the_lowest_where_there_are_too_few():
    owners, scores = np.array([2, 0, 2, 2]), np.array([1.0, 5, 3, 2])
    assert nth_best(owners, scores, 2).tolist() == [2, 5, 2, 2]
