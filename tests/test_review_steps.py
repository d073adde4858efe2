"""Decisions hold through learning, updates and restarts, and undoing them gives back the start."""

import random
from itertools import combinations, product

import pytest
from customers import customers, in_crm
from registers import people, read_rows, save, with_twins, write_rows

import kgzoo
from kgzoo.linking.clusters import Clusters
from kgzoo.linking.links import Links
from kgzoo.review.server import make_app

STEPS = 14


def page_of(project):
    return make_app(project.path, project.learn, "s").test_client()


def partition(members):
    return {
        frozenset(m.id for m in members if m.cluster == cluster) for cluster in {m.cluster for m in members}
    }


class OnLinks:
    """`history` has the pairs' answers as they should stand after each step."""

    def __init__(self, rng):
        self.rng, self.history, (self.left, self.right) = rng, [{}], with_twins(12)

    def run(self, **options):
        return kgzoo.align(*save(self.left, self.right), **options)

    def decide(self, project):
        number = self.rng.randrange(4)
        pair = self.rng.choice(
            [("t1", "u"), ("t2", "u"), ("k1", "k"), (f"a{number}", f"b{number}"), (f"a{number}", "b0")]
        )
        same = self.rng.random() < 0.5
        project.answer(*pair, same)
        kept = {p: yes for p, yes in self.history[-1].items() if not (same and yes and set(p) & set(pair))}
        self.history.append(kept | {pair: same})

    def check(self, output):
        links = [link[:2] for link in output.links]
        assert len({a for a, _ in links}) == len({b for _, b in links}) == len(links)
        assert {pair: pair in links for pair in self.history[-1]} == self.history[-1]

    def shown(self, project):
        return project.links, [project.explain(*link[:2]).points for link in project.links]


class OnClusters(OnLinks):
    def run(self, **options):
        return kgzoo.cluster(*save(self.left, self.right), **options)

    def decide(self, project):
        clusters = sorted(map(sorted, partition(project.members)))
        first, second = self.rng.sample(
            [c for c in clusters if min(c)[1:] in ("0", "1", "2", "") or len(c) > 2] or clusters, 2
        )
        if len(first) > 1 and self.rng.random() < 0.5:
            self.rng.shuffle(first)
            project.split(first[0])
            said = {frozenset(pair): False for pair in product(first[:1], first[1:])}
        else:
            project.join(first[0], second[0])
            said = {frozenset(pair): True for pair in combinations(first + second, 2)}
        self.history.append(self.history[-1] | said)

    def check(self, output):
        clusters = {member.id: member.cluster for member in output.members}
        assert {pair: len(set(map(clusters.get, pair))) == 1 for pair in self.history[-1]} == self.history[-1]

    def shown(self, project):
        return partition(project.members), {member.id: member.probability for member in project.members}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", [OnLinks, OnClusters])
def test_decisions_hold_in_every_output_and_undoing_all_gives_back_the_start(kind, seed):
    person = kind(rng := random.Random(seed))
    project = person.run(store="project.db").project
    for number in range(STEPS):
        action = rng.choice(["decide", "decide", "decide", "undo", "learn", "update", "restart"])
        if action == "decide":
            person.decide(project)
        elif action == "undo" and project.undo():
            person.history.pop()
        elif action == "learn":
            project.learn()
        elif action == "update":
            for table, rows in zip((person.left, person.right), people(1, 100 + number), strict=True):
                table |= rows
            person.check(person.run(store="project.db"))
        project = kgzoo.Project("project.db")
        person.check(project)
        project.save("saved.csv")
        assert len(read_rows("saved.csv")) == len(project.links if kind is OnLinks else project.members)
    while project.undo():
        person.history.pop()
        person.check(project)
    assert person.history == [{}] and person.shown(project) == person.shown(person.run().project)


def test_a_confirmed_cluster_outlasts_the_loss_of_any_member():
    names = ["Ada King", "Bo Wu", "Cy Young", "Di Prince", "Ed Wood", "Flo Rida"]
    rows = [{"id": f"r{n}", "name": name} for n, name in enumerate(names)] + [
        {"id": "again", "name": "Cy Yong"}
    ]
    for leaving in ("r0", "r2"):
        project = kgzoo.cluster(rows, store=f"{leaving}.db").project
        project.join("r0", "r1", "r2", "r3", "r4")
        project.learn()
        project.split(leaving)
        project.learn()
        assert {"r0", "r1", "r2", "r3", "r4"} - {m.id for m in project.explain("r3").members} == {leaving}


def test_evidence_outlasts_learning_and_comes_back_with_an_answer_taken_back():
    project = kgzoo.align(*save(*with_twins(12)), store="project.db").project
    before = project.explain("a1")
    project.answer("a1", "b1", True)
    project.learn()
    project.answer("a1", "b1", None)
    assert project.explain("a1") == before


@pytest.mark.parametrize("resolver", [Links, Clusters])
def test_a_no_that_is_given_during_a_run_holds_in_its_output(resolver, monkeypatch):
    run, (left, right) = kgzoo.align if resolver is Links else kgzoo.cluster, people(12)
    project, solve = run(*save(left, right), store="project.db").project, resolver.solve

    def solve_while_answering(self, decisions):
        solve(self, decisions)
        project.answer("a1", "b1", False) if resolver is Links else project.split("b1")

    monkeypatch.setattr(resolver, "solve", solve_while_answering)
    found = run(*save(left | people(1, 50)[0], right), store="project.db")
    if resolver is Links:
        assert found.links == project.links and "a1" not in [link.left for link in found.links]
        assert found.summary["right"]["unmatched"] == 1
    else:
        assert found.members == project.members and {"b1"} in partition(found.members)


def test_the_page_counts_changes_from_what_it_showed():
    left, right = people(12)
    project = kgzoo.align(*save(left, right), store="project.db").project
    project.answer("a1", "b1", False)
    del right["b2"]
    found = kgzoo.align(*save(left, right), store="project.db")
    assert [change.left for change in found.changes if change.change == "removed"] == ["a1", "a2"]
    assert [change.left for change in project.changes if change.change == "removed"] == ["a2"]


def test_the_range_of_mistakes_narrows_with_answers():
    rows = customers(120)
    project = kgzoo.align(
        [{"id": r["id"], "name": r["last_name"]} for r in rows], in_crm(rows[:80]), store="project.db"
    ).project
    page = page_of(project)

    def width():
        point = next(point for point in page.get("/s/overview").json["curve"] if point["threshold"] == 0.1)
        assert point["wrong_range"][0] <= point["wrong"] <= point["wrong_range"][1]
        return (point["wrong_range"][1] - point["wrong_range"][0]) / point["links"]

    before = width()
    for item in page.get("/s/list?name=questions").json["items"][:15]:
        left, right = (end["identifier"] for end in item["ends"])
        project.answer(left, right, right == f"k{left}")
    assert width() < 0.8 * before


@pytest.mark.parametrize("store", [[], ["--store", "project.db"]])
def test_a_sheet_of_clusters_asks_and_its_answers_hold(store, cli):
    left, right = people(8)
    run = (
        "cluster",
        *save(left | {"k1": {"name": "Kim Lee"}}, right | {"k1": {"name": "Kim Lea"}}),
        "--out",
        "out.csv",
        "--review",
        "sheet.csv",
        *store,
    )
    assert cli.json(*run)["questions"] >= 1
    for answer, clusters in (("yes", 1), ("no", 2)):
        rows = read_rows("sheet.csv")
        assert {rows[0]["left"], rows[0]["right"]} == {"'ours.csv:k1", "'theirs.csv:k1"}
        write_rows("sheet.csv", [rows[0] | {"same": answer}, *rows[1:]])
        cli(*run)
        assert len({row["cluster"] for row in read_rows("out.csv") if row["id"] == "k1"}) == clusters


@pytest.mark.parametrize("name", ["cora", pytest.param("historical", marks=pytest.mark.slow)])
def test_every_doubtful_member_has_a_reason_that_names_another_record(name, real_data):
    project = kgzoo.cluster(real_data / "records" / name / "records.csv", store="project.db").project
    page, doubtful = page_of(project), {m.cluster: m for m in project.members if m.probability < 0.9}
    assert len(doubtful) > 10
    for member in doubtful.values():
        for shown in page.get("/s/cluster", query_string={"source": member.source, "id": member.id}).json[
            "members"
        ]:
            if shown["probability"] < 0.9:
                assert (
                    shown["rests_on"] != shown["entity"]
                    and f"({shown['rests_on']['identifier']})" in shown["why"]
                )


def test_one_answer_hardly_changes_the_sure_links(real_data):
    folder = real_data / "records/amazon_google"
    project = kgzoo.align(folder / "left.csv", folder / "right.csv", store="project.db").project
    before = sum(link.probability > 0.97 for link in project.links)
    left, right = page_of(project).get("/s/list?name=questions").json["items"][0]["ends"]
    project.answer(left["identifier"], right["identifier"], True)
    project.learn()
    assert abs(sum(link.probability > 0.97 for link in project.links) - before) < before / 20
