from pathlib import Path

from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.testclient import TestClient

from cuecard.doors.web import graph_layout, note_pages
from cuecard.doors.web.reader import Overview, Page
from cuecard.doors.web.site import Site
from cuecard.notes.links import Link
from cuecard.results import Edge, Hit, Hits, Note


def hit(id, title):
    return Hit(id, title, "", (), "team", Path(id), 1, "", "", "", ())


class Ring:
    """A store with no files: 300 notes, each linking to the next and to the first."""

    def overview(self):
        return Overview(300, {"repository": {"api": 200, "web": 100}})

    def search(self, query, filters, limit):
        return Hits([hit("n1", f"{query} in {filters['repository']}")])

    def note(self, id):
        note = Note(id, "One", "", (), "", "", "team", Path(id), "[[next]]", "", "", "", "", ())
        return Page(note, facts={"Commit": "4f2a"}, links={Link("wikilink", "next"): hit("n2", "Two")})

    def graph(self, id, depth):
        edges = [Edge(f"n{number}", f"n{other}", "link") for number in range(300) for other in (0, number + 1)]
        return graph_layout.busiest({f"n{number}": "Note" for number in range(300)}, edges)


def test_the_reading_pages_serve_any_store_under_any_path():
    client = TestClient(Starlette(routes=[Mount("/ui", routes=note_pages.routes(Site("Team"), lambda _: Ring()))]))
    assert "in web" in client.get("/ui/?q=ports&repository=web").text
    note = client.get("/ui/note?id=n1").text
    assert '<a href="/ui/note?id=n2" rel="noopener noreferrer">next</a>' in note
    assert "4f2a" in note
    assert "/edit" not in note
    assert client.get("/ui/static/app.js").status_code == 200
    graph = client.get("/ui/graph").text
    assert "100 less linked notes are left out" in graph
    assert 'href="/ui/note?id=n0"' in graph
    assert graph == client.get("/ui/graph").text
