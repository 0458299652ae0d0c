#!/usr/bin/env bash
# Writes requirements-gpu.txt. Pins that still fit stay, unless you pass --upgrade. It needs uv.
set -euo pipefail
cd "$(dirname "$0")/.."

# The launcher's autoscaler needs boto3. faiss-gpu provides the same module as faiss-cpu.
printf '%s\n' 'ray[serve]' boto3 | uv pip compile pyproject.toml - --extra audio --extra documents --extra gpu \
    --excludes <(echo faiss-cpu) \
    --python-version 3.11 --python-platform x86_64-manylinux_2_36 \
    --no-annotate --custom-compile-command cluster/lock.sh \
    --quiet --output-file cluster/requirements-gpu.txt "$@"
