import re
from pathlib import Path

import yaml

import procedural
from procedural import Settings

ROOT = Path(__file__).parents[1]


def flattened(values, prefix=""):
    for name, value in values.items():
        if isinstance(value, dict) and value:
            yield from flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def test_the_settings_page_has_every_setting_and_its_default():
    page = (ROOT / "docs" / "settings.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `([\w.]+)` \| `(.+?)` \|", page, re.MULTILINE)
    documented = {name: yaml.safe_load(default) for name, default in rows}
    assert documented == dict(flattened(Settings().model_dump(exclude={"cache"})))


def test_the_api_page_names_the_public_api_and_its_example_runs(tmp_path, monkeypatch, capsys):
    page = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    assert all(f"`{name}" in page and getattr(procedural, name) for name in procedural.__all__)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {"__name__": "__main__"})
    assert "Loosen the roots" in capsys.readouterr().out
