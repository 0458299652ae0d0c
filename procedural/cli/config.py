"""Settings from a YAML file, then `--set`, then the named options. The later wins."""

from collections.abc import Sequence
from typing import Any

import yaml

from procedural.core.errors import InputError
from procedural.core.settings import Settings, parse_settings
from procedural.sources.decoding import read_text


def gather_settings(config: str | None, changes: Sequence[str], **options: str | None) -> Settings:
    values: Any = {}
    if config:
        values = _parse_yaml(read_text(config), config) or {}
        if not isinstance(values, dict):
            raise InputError(f"{config}: not a mapping. Write lines such as 'preset: paper'.")
    for change in changes:
        name, equals, text = change.partition("=")
        if not equals:
            raise InputError(f"--set {change}: write NAME=VALUE, as in cliques.min_size=3.")
        _assign(values, name.strip(), _parse_yaml(text, f"--set {name}"))
    for name, value in options.items():
        if value is not None:
            _assign(values, name, value)
    return parse_settings(
        values, f"The settings ({config} and the options)" if config else "Settings"
    )


def _assign(values: dict[str, Any], name: str, value: object) -> None:
    *groups, last = name.split(".")
    for group in groups:
        if not isinstance(values.get(group), dict):
            values[group] = {}
        values = values[group]
    values[last] = value


def _parse_yaml(text: str, origin: str) -> Any:
    try:
        return yaml.safe_load(text)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{origin}{line}: not valid YAML ({error.problem}).") from error
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{origin}: not valid YAML.") from error
