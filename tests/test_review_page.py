"""The review page and the report, in real browsers, and the server behind the page."""

import base64
import socket
import subprocess
import sys
import zlib
from contextlib import contextmanager
from pathlib import Path
from threading import Thread

import browsers
import pytest
import requests
from registers import people, save, with_twins, write_rows
from selenium.webdriver import ActionChains, Keys
from werkzeug import Response
from werkzeug.serving import make_server

import kgzoo
from kgzoo.review.server import listen, make_app

MARKUP = "</script><img src=x onerror=alert(1)> $data"
TURTLE = "@prefix : <http://{site}.example/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n"
WORK = """:{key}{n} a :E22_Work ; rdfs:label "{title}" ;
:U17_has_opusStatement :{key}{m} ; :composedBy :{key}9{n} .
:{key}{m} a :OpusStatement ; :number "{opus}" . :{key}9{n} rdfs:label "{composer}" .
"""
WORKS = [
    ("Moonlight sonata", "27", "Beethoven"),
    ("Trout quintet", "114", "Schubert"),
    ("Finlandia", "26", "Sibelius"),
]


@pytest.fixture(scope="module")
def started():
    running = {}
    yield running
    for browser in filter(None, running.values()):
        browser.driver.quit()


@pytest.fixture(params=["chromium", pytest.param("firefox", marks=pytest.mark.slow)])
def browser(request, started, lacking):
    if request.param not in started:
        started[request.param] = browsers.start(request.param)
    missing = lacking if request.param == "chromium" else pytest.skip
    return started[request.param] or missing(f"{request.param} and its driver are not both on the PATH")


@pytest.fixture
def project():
    left, right = with_twins(120)
    odd = {"name": MARKUP, "born": "1999-09-09", "town": MARKUP, "postcode": "77777"}
    left |= {MARKUP: odd, "lone": {"name": "Zoë Brown"}, "z": {"name": "A Zoë Brownlow", "town": "שלום"}}
    right |= {"odd": odd | {"town": "Hythe"}}
    return kgzoo.align(*save(left, right), store="project.db").project


@contextmanager
def running(server):
    Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    try:
        yield
    finally:
        server.shutdown()


@pytest.fixture
def address(project):
    server, address = listen(project.path, project.learn)
    with running(server):
        yield address


def on_show(browser):
    return tuple(heading.splitlines()[-1] for heading in browser.all(".records thead th")[1:])


def answers(project):
    return {decision[:2]: decision.answer for decision in project.decisions}


def test_questions_are_answered_from_the_keyboard(browser, project, address):
    browser.open(address)
    first = on_show(browser)
    why = project.explain(*first)
    assert browser.text(".sentence") == why.sentence and why.reason in browser.text()
    assert "ours.csv" in browser.all(".records thead th")[1]
    assert browser.all(".factor .for .bar") and browser.all(".factor .against .bar")

    browser.press("s")
    second = on_show(browser)
    browser.press("y")
    assert answers(project) == {first: "skip", second: "yes"}
    browser.press("u")
    assert (on_show(browser), answers(project)) == (second, {first: "skip"})
    browser.press("n")
    assert answers(project)[second] == "no"
    browser.press("u", "u")
    assert (on_show(browser), answers(project)) == (first, {})

    browser.press("1")
    rival = max(why.rivals, key=lambda link: link.probability)[:2]
    assert answers(project) == {first: "no", rival: "yes"}
    assert (*rival, 1) in project.links


def test_the_model_learns_on_request_and_the_page_says_what_changed(browser, project, address):
    browser.open(f"{address}#view=pair&left=t1&right=u")
    browser.press("n", "l")
    browser.wait(lambda: "See the changes" in browser.text("#message"))
    assert "added 1 link, removed 0" in browser.text("#message")
    browser.click("See the changes")
    assert "t2" in browser.text(".listing tbody")
    browser.click("Answers")
    browser.click("Twin Twin")
    assert "you rejected this link" in browser.text()


def test_any_entity_is_found_and_can_be_given_a_partner(browser, project, address):
    browser.open(address)
    browser.search("ZOE brown")
    assert browser.all(".hits td:first-child a") == ["Zoë Brown", "A Zoë Brownlow"]
    browser.press(Keys.ENTER)
    assert "It has no link" in browser.text(".sentence")
    browser.back()
    assert browser.driver.execute_script("return document.getElementById('search').value") == "ZOE brown"
    browser.press(Keys.ENTER, "f", "twin")
    assert len(browser.all(".hits tbody tr")) == 1
    browser.press(Keys.ENTER, "y")
    assert answers(project) == {("lone", "u"): "yes"}


def test_a_threshold_is_chosen_and_the_links_are_downloaded(browser, project, address):
    browser.open(f"{address}#view=overview")
    assert "few known links have checked" in browser.text(".notice")
    links = len(project.links)
    browser.driver.execute_script("document.getElementById('threshold').focus()")
    browser.press(Keys.ARROW_LEFT * 20)
    assert f"At 0.3 kgzoo finds {links + 2} links" in browser.text("#reading")
    href = browser.driver.execute_script("return document.querySelector('a[href*=csv]').href")
    shown = requests.get(href).content
    assert f"{links + 2} links as CSV" in browser.text("#downloads") and "name" in browser.text(".roles")
    browser.click("Use this threshold")
    assert browser.all(".counts tbody tr:first-child td")[1:] == ["127", str(links + 2), str(125 - links)]
    project.save("links.csv")
    assert shown == Path("links.csv").read_bytes()
    assert len(project.links) == links + 2


def test_users_text_stays_text_on_the_page_and_in_the_report(browser, project, address):
    project.save_report("report.html")
    for start in (address, Path("report.html").absolute().as_uri()):
        browser.open(start, width=390)
        browser.search("onerror")
        browser.press(Keys.ENTER)
        browser.click_first(".option a")
        assert browser.all(".records tbody tr:first-child td") == [MARKUP, MARKUP]
        assert browser.all("tr[data-state=different] mark") == [MARKUP, "Hythe"]
        assert browser.all("img") == []
        assert browser.driver.execute_script("return document.documentElement.scrollWidth <= innerWidth")
        loaded = browser.driver.execute_script(
            "return performance.getEntriesByType('resource').map(e => e.name)"
        )
        assert all(name.startswith(address) for name in loaded)


def test_a_report_on_more_links_than_it_holds_says_what_it_leaves_out(browser, project, monkeypatch):
    for name, most in (("MAX_PAIRS", 30), ("MAX_ENTITIES", 100), ("MAX_LISTED", 60)):
        monkeypatch.setattr(f"kgzoo.review.report.{name}", most)
    project.answer("a1", "b1", False)
    project.save_report("report.html")
    browser.open(Path("report.html").absolute().as_uri())
    assert "100 of the 250 entities" in browser.text("#left-out")
    assert f"of the {len(project.links)} links" in browser.text("#left-out")
    browser.click("Questions")
    first = on_show(browser)
    assert browser.text(".sentence") == project.explain(*first).sentence
    assert not browser.all(".yes")
    browser.press("y", Keys.ARROW_RIGHT)
    assert on_show(browser) != first
    browser.search("zoe brown")
    assert browser.all(".hits td:first-child a") == ["Zoë Brown", "A Zoë Brownlow"]
    browser.search("nobody")
    assert "Nothing in this report" in browser.text()
    browser.click("Lists")
    browser.press(Keys.ARROW_RIGHT)
    browser.click_first(".listing a")
    assert "leaves out the evidence on this pair" in browser.text()
    browser.back()
    browser.press(Keys.ARROW_RIGHT)
    assert f"leaves out the other {len(project.links) - 60}" in browser.text()
    browser.click("Answers")
    browser.click_first(".listing a")
    assert "you rejected this link" in browser.text()


def test_a_graph_shows_its_neighbours_and_describes_nameless_nodes(browser):
    for site, key in (("a", "x"), ("b", "y")):
        works = (
            WORK.format(key=key, n=n, m=n + 50, title=title, opus=opus, composer=composer)
            for n, (title, opus, composer) in enumerate(WORKS, 1)
        )
        Path(f"{site}.ttl").write_text(TURTLE.format(site=site) + "".join(works))
    alignment = kgzoo.align("a.ttl", "b.ttl", types="E22_Work")
    alignment.save_report("report.html")
    browser.open(Path("report.html").absolute().as_uri())
    assert browser.all(".counts tbody tr:first-child td")[1:] == ["9", "3", "0", "6"]
    assert "composed by" in browser.text(".pairs") and "http" not in browser.text(".pairs")

    alignment = kgzoo.align("a.ttl", "b.ttl")
    alignment.project.answer("http://a.example/x91", "http://b.example/y91", False)
    alignment.save_report("report.html")
    browser.open(Path("report.html").absolute().as_uri())
    browser.search("moonlight sonata")
    browser.press(Keys.ENTER)
    browser.click_first(".option a")
    assert "27\nthrough opus statement" in browser.all(".records td")
    assert (
        browser.all(".picture .matched title")
        == ["opus statement: opus statement of Moonlight sonata: 27"] * 2
    )
    browser.click("Beethoven")
    assert browser.text("h1") == "Beethoven"


def test_another_site_can_neither_read_nor_answer_even_with_the_address(browser, project, address):
    attempt = """
        const [address, done] = arguments;
        const body = JSON.stringify({answers: [{left: "t1", right: "u", answer: "yes"}]});
        const headers = {"Content-Type": "application/json"};
        Promise.allSettled([
            fetch(address + "progress").then((response) => response.text()),
            fetch(address + "answer", {method: "POST", body, headers}),
            fetch(address + "answer", {method: "POST", body, mode: "no-cors"}),
        ]).then((results) => done(results.slice(0, 2).map((result) => result.status)));
    """
    other = make_server("127.0.0.1", 0, Response("<p>Another site", mimetype="text/html"), threaded=True)
    with running(other):
        browser.driver.get(f"http://127.0.0.1:{other.port}/")
        assert browser.driver.execute_async_script(attempt, address) == ["rejected", "rejected"]
    assert answers(project) == {}
    browser.open(address)
    assert browser.driver.execute_async_script(attempt, address) == ["fulfilled", "fulfilled"]
    assert answers(project) == {("t1", "u"): "yes"}


def test_the_server_refuses_all_but_its_own_page(project):
    client = make_app(project.path, project.learn, "secret").test_client()
    step = {"answers": [{"left": "t1", "right": "u", "answer": "yes"}]}
    for path, options, status in [
        ("/answer", {"json": step}, 404),
        ("/secret/answer", {"json": step, "headers": {"Host": "rebound.example"}}, 400),
        ("/secret/answer", {"json": step, "headers": {"Origin": "http://localhost:1"}}, 403),
        ("/secret/answer", {"json": step, "headers": {"Sec-Fetch-Site": "same-site"}}, 403),
        ("/secret/undo", {"data": "{}"}, 415),
        ("/secret/answer", {"json": {"answers": [step["answers"][0] | {"answer": "maybe"}]}}, 400),
        (
            "/secret/answer",
            {"json": {"answers": [*step["answers"], step["answers"][0] | {"left": "?"}]}},
            400,
        ),
        ("/secret/threshold", {"json": {"threshold": 2}}, 400),
    ]:
        assert client.post(path, **options).status_code == status
    assert project.history == []
    assert "secret" not in client.get("/").text
    assert "frame-ancestors 'none'" in client.get("/secret/").headers["Content-Security-Policy"]


def test_the_command_prints_its_address_and_a_kill_loses_no_answer(cli, project):
    command = [Path(sys.executable).with_name("kgzoo"), "review", project.path, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            step = {"answers": [{"left": "t1", "right": "u", "answer": "yes"}]}
            requests.post(f"{address}answer", json=step).raise_for_status()
        finally:
            server.kill()
    assert address.startswith("http://127.0.0.1:")
    assert answers(project) == {("t1", "u"): "yes"}
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another --port" in cli.error("review", project.path, "--port", taken.getsockname()[1])


def edit_t1(project, room):
    Path("ours.csv").write_text(Path("ours.csv").read_text("utf-8").replace("north", room, 1), "utf-8")
    kgzoo.align("ours.csv", "theirs.csv", store=project.path)


def test_an_open_page_notices_an_update_and_no_answer_falls_on_an_unseen_record(
    browser, project, address, monkeypatch
):
    browser.open(f"{address}#view=pair&left=t1&right=u")
    # The page cannot look for updates, as if the key came just before it did.
    browser.driver.execute_script(
        "const ask = window.fetch.bind(window); window.isDeaf = true;"
        "window.fetch = (path, options) =>"
        "  window.isDeaf && String(path).startsWith('learning') ? Promise.reject() : ask(path, options)"
    )
    edit_t1(project, "northwest")
    browser.press("y")
    assert (
        "Not saved" in browser.text("#message")
        and "northwest" in browser.text(".records")
        and not project.history
    )
    browser.press("y")
    browser.driver.execute_script("window.isDeaf = false")
    edit_t1(project, "far north")
    browser.wait(
        lambda: "far northwest" in browser.text(".records") and "The last update" in browser.text("#message")
    )
    assert "has been edited since you answered" in browser.text(".notice")
    browser.press("y")
    assert not browser.all("#view .notice") and answers(project) == {("t1", "u"): "yes"}


def test_a_double_click_answers_one_question(browser, project, address):
    browser.open(address)
    first, yes = on_show(browser), browser.driver.find_element("css selector", "#actions .yes")
    ActionChains(browser.driver, duration=0).click(yes).pause(0.25).click().perform()
    browser.settle()
    assert answers(project) == {first: "yes"}


def test_a_failed_learning_run_says_so_and_loses_nothing(browser, project):
    def learn():
        raise kgzoo.KgzooError("The disk is full.")

    server, address = listen(project.path, learn)
    with running(server):
        browser.open(f"{address}#view=pair&left=t1&right=u")
        browser.press("n", "l")
        browser.wait(lambda: "has not learned" in browser.text("#message"))
        assert "The disk is full" in browser.text("#message") and "1 new answer" in browser.text("#progress")
    assert answers(project) == {("t1", "u"): "no"}


def test_a_yes_says_before_and_after_which_it_replaces(browser, project, address):
    project.answer("t2", "u", True)
    browser.open(f"{address}#view=pair&left=t1&right=u")
    assert "replaces your yes on Twin Twin" in browser.text("#view .notice")
    assert "(u) is linked to “Twin Twin” (t2)" in browser.text()
    browser.press("y")
    assert "That replaced your yes on" in browser.text("#message")


def test_a_random_check_measures_the_precision(browser, project, address, monkeypatch):
    monkeypatch.setattr("kgzoo.review.estimates.AUDITED", 4)
    browser.open(f"{address}#view=overview")
    browser.click("Check links at random")
    assert "%" not in browser.text("h1")
    browser.press("y", "y", "n", "y")
    assert "4 of 4 random links at 0.5, and found 1 wrong" in browser.text("#audit")
    assert "between 25% and 98.7%" in browser.text("#audit")


def test_a_quick_enter_opens_the_first_hit_and_the_report_folds_letters(browser, address):
    browser.open(address)
    ActionChains(browser.driver, duration=0).send_keys("/zoe brown", Keys.ENTER).perform()
    browser.wait(lambda: browser.text("h1") == "Zoë Brown")
    rows = [{"id": "=1", "name": "Ann Lee", "town": "Łódź"}]
    write_rows(source := Path("towns.csv").absolute(), rows)
    for found in (kgzoo.align(source, rows), kgzoo.cluster(source)):
        found.save_report("report.html")
        browser.open(Path("report.html").absolute().as_uri())
        packed = browser.driver.execute_script("return document.getElementById('content').textContent")
        content = zlib.decompress(base64.b64decode(packed)).decode()
        assert "towns.csv" in browser.text() and "towns.csv" in content and Path.cwd().name not in content
        for typed in ("lodz", "ódź"):
            browser.search(typed)
            assert "Ann Lee" in browser.text(".hits")
            browser.press(Keys.ESCAPE)
    server, address = listen(found.project.path, found.project.learn)
    with running(server):
        browser.open(f"{address}#view=overview")
        assert "such as =1 in CSV" in browser.text("#view .notice")


@pytest.fixture
def clusters():
    left, right = people(20)
    odd = {"name": MARKUP, "born": "1999-09-09", "town": "Hythe", "postcode": "77777"}
    third = {"c3": left["a3"], MARKUP: odd, "k1": {"name": "Kim Lee"}, "k2": {"name": "Kim Lea"}}
    write_rows("third.csv", [{"id": identifier} | row for identifier, row in third.items()])
    project = kgzoo.cluster(*save(left, right), "third.csv", store="project.db").project
    server, address = listen(project.path, project.learn)
    with running(server):
        yield project, address


def together(project, entity):
    return {member.id for member in project.explain(entity).members}


def test_clusters_are_split_and_joined_on_the_page(browser, clusters):
    project, address = clusters
    browser.open(address)
    assert "Kim Le" in browser.text(".members")
    browser.search("c3")
    browser.press(Keys.ENTER)
    assert len(browser.all(".members .why")) == 3
    browser.click_first("input[aria-label='Split off c3']")
    browser.press("s")
    assert (together(project, "c3"), together(project, "a3")) == ({"c3"}, {"a3", "b3"})

    browser.press("f", "onerror", Keys.ENTER)
    assert MARKUP in browser.text(".records") and not browser.all("img")
    browser.press("y")
    assert together(project, "c3") == {"c3", MARKUP}
    browser.press("l")
    browser.wait(lambda: "See the changes" in browser.text("#message"))
    assert together(project, "c3") == {"c3", MARKUP}
    assert (
        f"third.csv,c3,{project.explain('c3').entity.cluster},1"
        in requests.get(address + "clusters.csv").text
    )


def test_an_edit_of_a_cluster_that_has_changed_meanwhile_is_refused(browser, clusters):
    project, address = clusters
    browser.open(f"{address}#view=cluster&source=ours.csv&id=a1")
    project.join("a1", "a2")
    browser.press("y")
    assert "have changed" in browser.text("#message")
    browser.press("u")
    assert together(project, "a1") == {"a1", "b1"}


def test_members_say_why_keep_their_ticks_and_are_set_apart_singly(browser, clusters):
    project, address = clusters
    browser.open(address, width=390)
    browser.search(f"cluster {project.explain('a3').entity.cluster}")
    browser.press(Keys.ENTER)
    assert all(any(f"({id})" in why for id in ("a3", "b3", "c3")) for why in browser.all(".why"))
    assert browser.driver.execute_script("return document.documentElement.scrollWidth <= innerWidth")
    for member in ("b3", "c3"):
        browser.click_first(f"input[aria-label='Split off {member}']")
    browser.click("Compare them")
    browser.back()
    browser.press("a")
    assert [together(project, member) for member in ("a3", "b3", "c3")] == [{"a3"}, {"b3"}, {"c3"}]
    browser.press("l")
    browser.wait(lambda: "See the changes" in browser.text("#message"))
    browser.press("u")
    assert together(project, "a3") == {"a3", "b3", "c3"}


def test_a_report_of_clusters_has_the_members_and_their_evidence(browser, clusters):
    clusters[0].save_report("report.html")
    browser.open(Path("report.html").absolute().as_uri())
    assert "44 records" in browser.text()
    browser.search("c3")
    browser.press(Keys.ENTER)
    assert len(browser.all(".why")) == 3 and not browser.all("#view input, .yes")
    browser.click("Compare them")
    assert browser.all(".records")
