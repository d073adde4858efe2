"""Invented graphs: taxonomies, records that refer to each other, and structure alone."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

from babel import Locale

from kgzoo.formats.triple_tables import Triple
from kgzoo.graph.graph import SIDES, Graph
from kgzoo.graph.literals import Literal
from kgzoo.linking.sources import Sources
from kgzoo.pretraining.chance import Chance
from kgzoo.pretraining.domains.organisations import Organisations
from kgzoo.pretraining.domains.people import People
from kgzoo.pretraining.domains.terms import LANGUAGES, Terms
from kgzoo.pretraining.domains.works import Works
from kgzoo.pretraining.invented import Lister
from kgzoo.pretraining.tasks import (
    ONE_SOURCE,
    ONE_TO_ONE,
    SOURCES,
    Task,
    draw_overlap,
    options_for,
    source_names,
)


class _Graphs:
    """The triples of each source. A thing has a new identifier wherever it is listed."""

    def __init__(self, chance: Chance, shape: int) -> None:
        self.chance, self.shape = chance, shape
        self.names = source_names(shape, 1 if shape == ONE_SOURCE else 2)
        self.triples = [list[Triple]() for _ in self.names]
        self.things: dict[tuple[str, str], Hashable] = {}
        self.values: set[str] = set()

    def entity(self, source: int, thing: Hashable) -> str:
        identifier = f"e{self.chance.getrandbits(40)}"
        self.things[self.names[source], identifier] = thing
        return identifier

    def state(self, source: int, entity: str, values: Sequence[tuple[str, str]]) -> None:
        stated = [(entity, predicate, text) for predicate, text in values if text]
        self.triples[source] += stated
        self.values |= {predicate for _, predicate, _ in stated}

    def task(self, seeded: float = 0, **options: Any) -> Task:
        inputs = dict(zip(self.names, self.triples, strict=True))
        sources = Sources.read(
            inputs, options_for(self.shape, values=sorted(self.values) or [""], **options), {}
        )
        task = Task(sources, self.things)
        return (
            replace(task, seeds=draw_seeds(task, seeded, self.chance)) if self.shape == ONE_TO_ONE else task
        )


def draw_seeds(task: Task, share: float, chance: Chance) -> list[tuple[str, str]]:
    left, right = (
        {task.things[name, entity]: entity for entity in graph.entities if (name, entity) in task.things}
        for name, graph in task.sources.graphs.items()
    )
    links = [(left[thing], right[thing]) for thing in left if thing in right]
    return chance.sample(links, round(share * len(links)))


def invented_graph(seed: int) -> Task:
    chance = Chance(seed)
    return chance.choices((_taxonomy, _referring, _structure), (4, 4, 2))[0](chance)


def tidy_taxonomy(seed: int) -> Task:
    return _taxonomy(Chance(seed), is_tidy=True)


def _taxonomy(chance: Chance, is_tidy: bool = False) -> Task:
    """Siblings resemble each other, and each source hangs some terms under other parents."""
    size, graphs = chance.count(4, 500), _Graphs(chance, chance.choices((ONE_TO_ONE, SOURCES), (4, 1))[0])
    lister = Lister(terms := Terms(chance, size), is_tidy)
    things, parents = list(lister.things(size)), [0]
    for number in range(1, len(things)):
        is_sibling = things[number]["stem"] == things[number - 1]["stem"]
        parents.append(parents[-1] if is_sibling else chance.zipf(range(number)))
    kept, moved, synonyms = chance.uniform(0.5, 1), chance.rate(0.3), chance.rate(1, never=0.5)
    acronyms = [chance.letters(3) for _ in range(size)] if chance.happens(0.3) else [""]
    for source in range(2):
        entities = {n: graphs.entity(source, n) for n in range(len(things)) if not n or chance.happens(kept)}
        for number, entity in entities.items():
            names = [("label", lister.row(things[number], source)[lister.heading("name", source)])]
            names += [("synonym", terms.written(things[number], 2)["name"])] * chance.happens(synonyms)
            graphs.state(source, entity, [*names, ("synonym", chance.choice(acronyms))])
            parent = chance.randrange(number + 1) if chance.happens(moved) else parents[number]
            while parent not in entities:
                parent = parents[parent]
            if parent != number:
                graphs.triples[source].append((entity, "subClassOf", entities[parent]))
    return graphs.task(seeded=chance.rate(0.3, never=0.8))


def _referring(chance: Chance) -> Task:
    """People or works that point to firms, and that may keep some of their values in a node of their own."""
    size, graphs = (
        chance.count(5, 300),
        _Graphs(chance, chance.choice((ONE_TO_ONE, ONE_TO_ONE, ONE_SOURCE, SOURCES))),
    )
    members, firms = (
        Lister(chance.choice((People, People, Works))(chance, size)),
        Lister(Organisations(chance, size)),
    )
    if chance.happens(0.4):
        members.columns = members.columns[:2]
    overlap, has_details = max(0.2, draw_overlap(chance)), chance.happens(0.4)
    employers = list(firms.things(max(2, round(size / chance.log_uniform(1, 10)))))

    def listed(lister: Lister, thing: Hashable, row: dict[str, str], kind: str) -> list[list[str]]:
        first, entities = chance.randrange(len(graphs.names)), [list[str]() for _ in graphs.names]
        for source in (s for s in range(len(entities)) if s == first or chance.happens(overlap)):
            for copy in range(
                chance.choice((1, 2, 2, 3)) if graphs.shape == ONE_SOURCE and chance.happens(overlap) else 1
            ):
                entities[source].append(entity := graphs.entity(source, thing))
                values = [
                    (kind + heading, cell) for heading, cell in lister.row(row, source, copy > 0).items()
                ]
                graphs.state(source, entity, values[:2] if has_details else values)
                if has_details and any(cell for _, cell in values[2:]):
                    graphs.triples[source].append(
                        (entity, f"{kind}details", node := graphs.entity(source, (thing,)))
                    )
                    graphs.state(source, node, values[2:])
        return entities

    targets = [listed(firms, ("firm", number), firm, "firm_") for number, firm in enumerate(employers)]
    for number, member in enumerate(members.things(size)):
        employer = chance.choice(targets)
        for source, entities in enumerate(listed(members, number, member, "")):
            if employer[source]:
                graphs.triples[source] += [
                    (entity, "at", chance.choice(employer[source])) for entity in entities
                ]
    return graphs.task()


def sibling_graph(seed: int) -> Task:
    """A taxonomy whose sources list other members of one series, with synonyms that strangers may share."""
    chance = Chance(seed)
    size, graphs = chance.count(20, 200), _Graphs(chance, ONE_TO_ONE)
    lister, parents = Lister(terms := Terms(chance, size), is_tidy=True), range(chance.count(2, 20))
    lister.relatives, terms.shares["number"] = 0, 0
    in_series, synonyms = chance.rate(0.4, never=0.2), chance.choice((0, 0, 1, 1, 3, 25))
    has_edges, heading = chance.happens(0.8), lister.heading
    above = [[graphs.entity(source, ("parent", n)) for n in parents] for source in range(2)]
    for entities in zip(*above, strict=True):
        name = chance.word()
        for source, entity in enumerate(entities):
            graphs.state(source, entity, [("label", name)])
    last_acronym = ""
    for number, thing in enumerate(lister.things(size)):
        parent, is_series = chance.choice(parents), chance.happens(in_series)
        is_shared = chance.happens(0.25)
        acronym = last_acronym if is_shared else chance.letters(3)
        others, last_acronym = [acronym, *(chance.word() for _ in range(1, synonyms))][:synonyms], acronym
        for member in range(1, chance.randint(3, 5)) if is_series else [0]:
            sides = chance.choices(((0, 1), (0,), (1,)), (1, 2, 2) if member > 1 or is_shared else (8, 1, 1))[
                0
            ]
            for source in sides:
                name = lister.row(thing, source)[heading("name", source)] + (f" {member}" if member else "")
                names = [("label", name), *(("synonym", other) for other in others if not member)]
                entity = graphs.entity(source, (number, member))
                graphs.state(
                    source, entity, [("label", chance.choice(names)[1])] if source and synonyms > 1 else names
                )
                if has_edges:
                    graphs.triples[source].append((entity, "subClassOf", above[source][parent]))
    return graphs.task()


def rehung_graph(seed: int) -> Task:
    """Two taxonomies with clear names, whose authors disagree on where terms belong."""
    chance = Chance(seed)
    size, graphs = chance.count(30, 300), _Graphs(chance, ONE_TO_ONE)
    sides, parts = chance.vocabulary(2), chance.vocabulary(chance.count(1, 8))
    swapped, moved, reworded = chance.rate(1), chance.rate(0.6), chance.rate(1)
    names, parents = [chance.word() for _ in range(5)], [(0, 0)] * 5
    while len(names) < size:
        first, stem, above = len(names), chance.word(), chance.zipf(range(len(names)))
        if chance.happens(0.8):
            names.append(f"{chance.zipf(parts)} {stem}")
            parents.append((above, chance.randrange(first) if chance.happens(moved) else above))
            continue
        part, is_swapped = chance.choice(parts), chance.happens(swapped)
        names += [f"{side} {stem}{ending}" for ending in ("", f" {part}") for side in sides]
        parents += [(above, above)] * 2 + [(first + n, first + (n ^ is_swapped)) for n in (0, 1)]
    kept = chance.uniform(0.85, 1)
    for source in range(2):
        entities = {n: graphs.entity(source, n) for n in range(len(names)) if chance.happens(kept)}
        for number, entity in entities.items():
            *start, last = names[number].split()
            is_reworded = source and len(start) > 1 and chance.happens(reworded)
            graphs.state(
                source, entity, [("label", " ".join([last, "of", *start]) if is_reworded else names[number])]
            )
            if number and parents[number][source] in entities:
                graphs.triples[source].append((entity, "subClassOf", entities[parents[number][source]]))
    return graphs.task()


def described_graph(seed: int, encoder: str) -> Task:
    """Things without names, which are described in two languages."""
    chance = Chance(seed)
    graphs, english, other = _Graphs(chance, ONE_TO_ONE), Locale("en"), Locale(chance.choice(LANGUAGES))
    # The names of currencies stand in for sentences.
    codes = sorted(english.currencies.keys() & other.currencies.keys())
    kept = chance.choice((1, 1, 0.8))
    for code in chance.sample(codes, chance.count(3, 25)):
        for source, locale in enumerate((english, other)):
            if chance.happens(kept):
                graphs.state(source, graphs.entity(source, code), [("about", locale.currencies[code])])
    return graphs.task(encoder=encoder)


def translated_graph(seed: int) -> Task:
    """Things with names in two languages. Now and then one's name is another's in the other language."""
    chance = Chance(seed)
    size, reworded = chance.count(3, 80), chance.rate(0.5)
    names = [[chance.word(), chance.word()] for _ in range(2 * size)]
    literals, things = [list[Literal](), list[Literal]()], dict[tuple[str, str], Hashable]()
    for number in range(size):
        is_false_friend, (first, second) = chance.happens(0.25), names[number]
        theirs = (
            [second, names[size + number][1]]
            if is_false_friend
            else [first, chance.word() if chance.happens(reworded) else second]
        )
        for side, own in enumerate((names[number], theirs)):
            entity = f"e{chance.getrandbits(40)}"
            things[SIDES[side], entity] = number + size * side * is_false_friend
            literals[side] += [
                Literal(entity, "label", name, language)
                for name, language in zip(own, ("en", "de"), strict=True)
            ]
    graphs: dict[str, Graph] = {
        side: Graph.from_triples(side, (), literals=own) for side, own in zip(SIDES, literals, strict=True)
    }
    return Task(Sources(graphs, options_for(ONE_TO_ONE), readings={}), things)


def namesake_graph(seed: int) -> Task:
    """People with only a name, whom their firms tell apart. Both have duplicates."""
    chance = Chance(seed)
    size, graphs = chance.count(20, 200), _Graphs(chance, ONE_SOURCE)
    people, firms = People(chance, size), Lister(Organisations(chance, size), is_tidy=True)
    names = [
        f"{row['given']} {row['family']}"
        for row in (people.new() for _ in range(chance.count(size / 3 + 4, 3 * size)))
    ]
    for number, firm in enumerate(firms.things(size // 4)):
        copies = [graphs.entity(0, number) for _ in range(chance.randint(1, 3))]
        for entity in copies:
            graphs.state(
                0, entity, [(f"firm_{heading}", cell) for heading, cell in firms.row(firm, 0, True).items()]
            )
        for name in dict.fromkeys(chance.choices(names, k=chance.randint(1, 6))):
            for _ in range(chance.randint(1, 2)):
                graphs.state(0, entity := graphs.entity(0, (number, name)), [("name", name)])
                graphs.triples[0].append((entity, "at", chance.choice(copies)))
    return graphs.task()


def _structure(chance: Chance) -> Task:
    """Two partial views of one graph, with seeds and no text."""
    size, graphs = chance.count(30, 800), _Graphs(chance, ONE_TO_ONE)
    relations, pick = range(chance.count(1, 60)), chance.choice((chance.zipf, chance.choice))
    facts = [
        (chance.randrange(size), chance.zipf(relations), chance.choice((pick, chance.choice))(range(size)))
        for _ in range(round(size * chance.log_uniform(2, 8)))
    ]
    known, present = chance.uniform(0.6, 1), chance.uniform(0.6, 1)
    for source in range(2):
        entities = {
            number: graphs.entity(source, number) for number in range(size) if chance.happens(present)
        }
        graphs.triples[source] += [
            (entities[head], f"r{source}x{relation}", entities[tail])
            for head, relation, tail in facts
            if head in entities and tail in entities and chance.happens(known)
        ]
    return graphs.task(seeded=max(5 / size, chance.log_uniform(0.02, 0.4)), model="concord-lite")
