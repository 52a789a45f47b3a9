"""A gateway and a retriever on the mock embedder, for tests of indexing and sync."""

from urllib.parse import quote

from testkit.api import eventually


def indexing_brain(start, embedder, **settings):
    brain = start(services=["retriever", "gateway"], **embedder.settings | settings)
    brain.embedder = embedder
    return brain


def emptied(brain):
    """The same Brain with no notes, and an embedder that works and has seen nothing."""
    embedder = brain.embedder
    embedder.failure, embedder.held = None, 0
    embedder.gate.set()
    for collection in brain.get("/api/collections")["collections"]:
        brain.http.delete(f"/api/collections/{quote(collection['name'])}").raise_for_status()
    brain.sql("TRUNCATE spare_vectors")
    embedder.inputs.clear()
    return brain


def sources(brain, collection="uploads"):
    listed = brain.get("/api/sources", collection=collection, limit=1000)["sources"]
    return {source["path"]: source for source in listed}


def statuses(brain, collection="uploads"):
    return {path: source["status"] for path, source in sources(brain, collection).items()}


def texts(brain, collection="uploads"):
    """What each file answers with."""
    rows = brain.sql(
        "SELECT path, string_agg(text, ' | ' ORDER BY position) FROM documents d "
        "JOIN chunks ON d.id = document_id WHERE collection = $1 GROUP BY path",
        collection,
    )
    return dict(map(tuple, rows))


def wait_until_indexed(brain):
    eventually(lambda: brain.get("/api/sources", limit=0)["counts"]["pending"] == 0, timeout=120)


def put(brain, path, content, collection="uploads"):
    address = f"/api/sources/{collection}/{quote(path)}"
    return brain.http.put(address, content=content).raise_for_status().json()


def index(brain, notes, collection="uploads"):
    for path, content in notes.items():
        put(brain, path, content, collection)
    wait_until_indexed(brain)


def write(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder
