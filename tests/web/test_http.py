import json
import re
from pathlib import Path

import httpx2
import pytest

import samehand
from samehand.web.remedies import IN_THE_WORKBENCH
from samehand.web.shelf import Shelf


@pytest.fixture
def client(workbench):
    return workbench.client


@pytest.fixture
def case(synthetic_example):
    note, known = (
        synthetic_example.questioned / "synthetic-note-1.png",
        synthetic_example.known / "synthetic-b",
    )
    return [("questioned", ("scan.png", note.read_bytes()))] + [
        ("known", ("scan.png", file.read_bytes())) for file in sorted(known.iterdir())
    ]


def results(response):
    return [line for line in map(json.loads, response.text.splitlines()) if "progress" not in line]


def test_the_remedies_that_are_reworded_are_the_apis_own():
    source = "".join(file.read_text() for file in (Path(samehand.__file__).parent / "api").glob("*.py"))
    assert [remedy for remedy in IN_THE_WORKBENCH if remedy not in source] == []


def test_it_listens_on_loopback(workbench):
    assert workbench.address.startswith("http://127.0.0.1:")


def test_every_route_is_described_and_needs_the_token(client):
    paths = client.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path, methods in paths.items() for method in methods]
    assert len(routes) > 12
    manual = (Path(__file__).parents[2] / "docs" / "workbench.md").read_text()
    assert [route for route in routes if f"`{route[0].upper()} {route[1]}`" not in manual] == []
    for method, path in [*routes, ("get", "/openapi.json")]:
        for given in ("", "Bearer wrong"):
            response = client.request(method, re.sub(r"\{.*?\}", "1", path), headers={"Authorization": given})
            assert response.status_code == 401, path


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.test"}, 400),
        ({"Host": "127.0.0.1.rebound.test"}, 400),
        ({"Host": "["}, 400),
        ({"Origin": "http://other.test"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
    ],
)
def test_host_and_origin_are_checked(client, headers, status):
    assert [client.get(path, headers=headers).status_code for path in ("/", "/api/galleries")] == [status] * 2


@pytest.mark.parametrize("declared", [True, False])
def test_too_large_an_upload_is_refused(client, declared):
    request = httpx2.Request("POST", "/", files={"file": ("big.png", bytes(20_100_000))})
    body = request.read() if declared else iter([request.read()])
    response = client.post(
        "/api/page", content=body, headers={"Content-Type": request.headers["Content-Type"]}
    )
    assert (response.status_code, "20 MB" in response.json()["error"]) == (413, True)


@pytest.mark.parametrize("name", ["../up", "a/b", "a\\b", "..", "", "nul", "x" * 51, "a\0b"])
def test_a_gallerys_name_is_never_a_path(client, workbench, name):
    before = sorted(workbench.folder.parent.rglob("*.gallery"))
    assert client.post("/api/galleries", json={"name": name}).status_code == 422
    assert sorted(workbench.folder.parent.rglob("*.gallery")) == before


def test_no_file_is_opened_by_a_name_in_a_request(client, synthetic_example, case, tmp_path):
    note = str(synthetic_example.questioned / "synthetic-note-1.png")
    for name, content in ((note, b"not an image"), ("pages.csv", f"path\n{note}\n".encode())):
        assert client.post("/api/page", files={"file": (name, content)}).status_code == 422
    assert client.post("/api/page", data={"file": note}).status_code == 422
    samehand.Gallery(elsewhere := tmp_path / "elsewhere.gallery").close()
    named = {"gallery": str(elsewhere), "writer": "a"}
    assert client.post("/api/compare", files=case[:1], data=named).status_code == 404
    assert "no gallery called" in results(client.post("/api/groups", data=named))[0]["error"]


def test_a_comparison_is_the_apis_and_keeps_nothing(client, workbench, case):
    def kept():
        return [file for root in (workbench.folder, workbench.scratch) for file in root.rglob("*")]

    before = kept()
    answer = client.post("/api/compare", files=[*case, ("known", ("broken.png", b""))]).json()
    expected = samehand.compare(case[0][1][1], [content for _, (_, content) in case[1:]])
    assert (answer["score"], answer["conclusion"]) == (pytest.approx(expected.score, rel=1e-3), "same")
    assert [failure["path"] for failure in answer["failures"]] == ["broken.png"]
    assert kept() == before


@pytest.mark.parametrize(
    "choices", ["{", "[{}]", '[{"edits": {"1": {"turns": 9}}}, {}, {}]', '[{"pages": [7]}, {}, {}]']
)
def test_wrong_choices_get_a_message(client, case, choices):
    response = client.post("/api/compare", files=case, data={"choices": choices})
    assert (response.status_code, "fault of its own" in response.json()["error"]) == (422, False)


def test_a_long_file_is_split_against_a_roster(client, synthetic_page, tmp_path):
    from PIL import Image

    first, second = (Image.fromarray(synthetic_page(writer, 4)) for writer in (1, 2))
    first.save(scan := tmp_path / "class.tif", save_all=True, append_images=[second])
    gallery = client.post("/api/example").json()["name"]
    response = client.post(
        f"/api/galleries/{gallery}/verify",
        files={"files": ("class.tif", scan.read_bytes())},
        data={"split_every": 1, "roster": "synthetic-b\nsynthetic-a"},
    )
    found = [(line["writer"], line["pages"], line["doubtful"]) for line in results(response)]
    assert found == [("synthetic-a", [2], True), ("synthetic-b", [1], False)]
    assert '"done": 1, "total": 2' in response.text


def test_nothing_is_enrolled_into_the_example_which_is_deleted(client, case):
    gallery = client.post("/api/example").json()["name"]
    assert client.post(f"/api/galleries/{gallery}/enroll", files={"files": case[0][1]}).status_code == 422


def test_a_gallerys_own_documents_are_grouped_and_named(client, case):
    client.post("/api/galleries", json={"name": "Unsorted"})
    client.post("/api/galleries/Unsorted/enroll", files=[("files", file) for _, file in case])
    ids = [line["id"] for line in results(client.post("/api/groups", data={"gallery": "Unsorted"}))]
    named = client.post("/api/galleries/Unsorted/label", json={"documents": ids, "writer": "Scribe"}).json()
    assert named == {"writer": "Scribe", "documents": 3, "pages": 3}


def test_a_gallery_that_was_kept_open_is_not_used_once_its_file_is_replaced(synthetic_page, tmp_path):
    shelf = Shelf(path := tmp_path / "class.gallery", tmp_path, samehand.Runner())
    with shelf.open("class") as first, shelf.open("class") as meanwhile:
        assert first is not meanwhile
    with shelf.open("class") as again:
        assert again is first
    with samehand.Gallery(tmp_path / "other.gallery") as other:
        other.enroll(synthetic_page(1, 1), writer="ann")
    other.path.replace(path)
    with shelf.open("class") as replaced:
        assert replaced.store.writers() == ["ann"]
    shelf.close()
