from pathlib import Path

from released import surface

from procedural import Settings
from procedural.service.routes import make_routes

STORED = Path(__file__).parent / "stored"


def test_no_released_command_flag_setting_or_name_is_gone():
    released = set((STORED / "released.txt").read_text().splitlines())
    assert {"procedural graph --steps", "setting linkage.cut", "python build(task)"} <= released
    assert released - surface() == set()


def test_no_released_route_is_gone(tmp_path):
    paths = make_routes(str(tmp_path), Settings(model="a-folder"), None).openapi()["paths"]
    offered = {f"{verb} {path}" for path, verbs in paths.items() for verb in verbs}
    questions = [f"post /v1/graphs/{{slug}}/{name}" for name in ("next", "before", "plan", "check")]
    views = ["", "/page", "/export/{format}", "/optional"]
    assert offered >= {
        *questions,
        *(f"get /v1/graphs/{{slug}}{view}" for view in views),
        *(f"post /v1/{name}" for name in ("relevance", "order", "embeddings")),
        *(f"get /{name}" for name in ("v1/graphs", "v1/search", "healthz", "readyz")),
    }
