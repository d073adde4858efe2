"""`kgzoo serve`, as its clients meet it."""

import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote, urlsplit

import pandas as pd
import pytest
import reconciler
import requests
from customers import customers, in_crm

import kgzoo
from kgzoo.service.server import MAX_REQUEST_BYTES, Access, make_app

PEOPLE = customers(200)
MARKUP = {
    "id": "a/b?c#d",
    "contact": "<script>alert(1)</script> Bobby",
    "dob": "",
    "mail": "",
    "town": "{{7*7}}",
}
CRM = [*in_crm(PEOPLE), MARKUP]
REFINE, TOKEN = "http://127.0.0.1:3333", "a-long-enough-token"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return kgzoo.align(PEOPLE[:100], CRM, store=tmp_path_factory.mktemp("store") / "project.db").project.path


def client_of(store, **access):
    return make_app(store, Access(**access)).test_client()


@contextmanager
def served(store):
    command = [Path(sys.executable).with_name("kgzoo"), "serve", store]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.kill()


def ask(client, **queries):
    return client.post("/", data={"queries": json.dumps(queries)})


def query_for(row):
    stated = [{"pid": "dob", "v": row["dob"]}, {"pid": "town", "v": [{"id": "t1", "name": row["town"]}]}]
    return {"query": row["contact"], "properties": stated}


def test_queries_get_candidates_and_the_store_is_only_read(store):
    before, client = store.read_bytes(), client_of(store)
    found = ask(
        client,
        a=query_for(CRM[150]),
        b={"query": "Zqxj Wvkp"},
        c={"query": CRM[7]["id"], "limit": 1},
        d={"query": ""},
    ).json
    first = found["a"]["result"][0]
    assert (first["id"], first["name"], first["match"]) == (CRM[150]["id"], CRM[150]["contact"], True)
    assert 90 < first["score"] <= 100 and first["type"] == [{"id": "record", "name": "Record"}]
    assert not any(candidate["match"] for candidate in found["b"]["result"]) and found["d"] == {"result": []}
    assert [candidate["id"] for candidate in found["c"]["result"]] == [CRM[7]["id"]]
    assert (
        client.get("/", query_string={"queries": json.dumps({"a": query_for(CRM[150])})}).json["a"]
        == found["a"]
    )
    assert store.read_bytes() == before


def test_all_that_the_manifest_offers_is_there(store):
    client = client_of(store)
    manifest = client.get("/").json
    assert manifest["versions"] == ["0.2"] and manifest["identifierSpace"] and manifest["schemaSpace"]

    def suggested(kind, prefix, **more):
        address = manifest["suggest"][kind]["service_url"] + manifest["suggest"][kind]["service_path"]
        return [
            item["id"] for item in client.get(address, query_string={"prefix": prefix, **more}).json["result"]
        ]

    assert CRM[3]["id"] in suggested("entity", CRM[3]["contact"][:-1])
    assert suggested("entity", "a", cursor=1)[:9] == suggested("entity", "a")[1:]
    assert (suggested("property", "TO"), suggested("type", "rec")) == (["town"], ["record"])
    assert PEOPLE[3]["id"] not in suggested("entity", PEOPLE[3]["id"])
    page = client.get(manifest["preview"]["url"].replace("{{id}}", quote(MARKUP["id"], safe=""))).text
    assert "&lt;script&gt;" in page and "<script" not in page and "{{7*7}}" in page
    asked = json.dumps({"ids": [CRM[3]["id"], "nobody"], "properties": [{"id": "town"}]})
    rows = client.post("/", data={"extend": asked}).json["rows"]
    assert rows == {CRM[3]["id"]: {"town": [{"str": CRM[3]["town"]}]}, "nobody": {"town": []}}


def test_types_narrow_the_candidates_and_several_sources_qualify_the_ids():
    places = [
        ("p", "label", "Lincoln"),
        ("p", "type", "Place"),
        ("y", "label", "York"),
        ("y", "type", "Place"),
    ]
    persons = [("p", "label", "Abraham Lincoln"), ("p", "type", "Person"), ("m", "label", "Mary Todd")]
    kgzoo.cluster(places, persons, names=["places", "persons"], values="label", store="project.db")
    client = client_of(Path("project.db").absolute())
    found = ask(client, **{kind: {"query": "Lincoln", "type": kind} for kind in ("Place", "Person")}).json
    assert {kind: [c["id"] for c in found[kind]["result"]] for kind in found} == {
        "Place": ["places:p"],
        "Person": ["persons:p"],
    }
    assert "Abraham Lincoln" in client.get("/preview?id=persons:p").text


def test_the_plain_endpoint_says_no_match_and_names_mistakes(store):
    client = client_of(store)
    found = client.post("/match?top_k=2", json=PEOPLE[150] | {"shoe": 44}).json
    assert (found["match"]["id"], found["ignored"]) == (CRM[150]["id"], ["shoe"]) and found["match"]["reason"]
    assert client.post("/match", json=customers(1, 5)[0]).json["match"] is None
    for body in ("[1]", "{", '{"shoe": 44}', "{}", "[" * 100_000):
        assert client.post("/match", data=body).status_code == 400
    assert client.post("/match?top_k=0", json=PEOPLE[0]).status_code == 400
    assert "a.limit" in ask(client, a={"query": "x", "limit": 0}).json["error"]
    assert ask(client, **{f"q{n}": {"query": "x"} for n in range(501)}).status_code == 413


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "https://elsewhere.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "no-cors"}, 403),
        ({"Host": "rebound.example"}, 403),
        ({"Origin": REFINE, "Sec-Fetch-Site": "same-site"}, 200),
    ],
)
def test_only_an_allowed_page_can_read(store, headers, status):
    response = client_of(store, origins=[REFINE]).get(
        "/suggest/entity?prefix=a&callback=leak", headers=headers
    )
    assert response.status_code == status and "leak" not in response.text
    assert response.headers.get("Access-Control-Allow-Origin") == (REFINE if status == 200 else None)
    assert f"frame-ancestors {REFINE}" in response.headers["Content-Security-Policy"]


def test_a_token_is_needed_for_all_but_a_bare_manifest(store, cli):
    client = client_of(store, token=TOKEN)
    assert client.get("/").json["name"] == "kgzoo" and TOKEN not in client.get("/").text
    for path in (
        "/?queries={}",
        "/?extend={}",
        "/suggest/entity",
        "/properties",
        "/preview?id=x",
        "/?token=wrong",
    ):
        assert client.get(path).status_code == 401
    assert client.post("/match", json=PEOPLE[0]).status_code == 401
    assert client.post("/match", json=PEOPLE[0], headers={"Authorization": f"Bearer {TOKEN}"}).json["match"]
    assert (
        client.get(
            client.get(f"/?token={TOKEN}").json["preview"]["url"].replace("{{id}}", CRM[0]["id"])
        ).status_code
        == 200
    )
    assert "Set KGZOO_TOKEN" in cli.error("serve", store, "--host", "0.0.0.0")
    assert "is no origin" in cli.error("serve", store, "--allow-origin", "*")


def test_a_public_client_is_served_while_the_store_is_updated():
    kgzoo.align(PEOPLE[:100], CRM[:150], store="project.db")
    with served("project.db") as address, ThreadPoolExecutor(9) as pool:
        update = pool.submit(kgzoo.align, PEOPLE[:100], CRM, store=Path("project.db").absolute())
        while not update.done():
            answers = pool.map(
                lambda row: requests.post(f"{address}match", json=row), [*PEOPLE[100:107], {"x": 1}]
            )
            assert [a.json().get("match", {}).get("id") for a in answers] == [
                *(row["id"] for row in CRM[100:107]),
                None,
            ]
        update.result()
        table = pd.DataFrame(CRM[160:185])
        found = reconciler.reconcile(
            table["contact"], property_mapping={"dob": table["dob"]}, reconciliation_endpoint=address
        )
        assert list(found["id"]) == list(table["id"]) and found["match"].all()
        # The body is never sent, so the refusal cannot wait for it.
        with socket.create_connection(("127.0.0.1", urlsplit(address).port), timeout=20) as connection:
            connection.sendall(
                b"POST /match HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
                % (MAX_REQUEST_BYTES + 1)
            )
            assert b" 413 " in connection.recv(100)
