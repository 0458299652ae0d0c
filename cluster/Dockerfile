# From the repository's root: docker build -f cluster/Dockerfile --target cpu|gpu .
# Both images take their versions from one lock, since their nodes send each other pickles.

FROM python:3.11-slim-bookworm AS base
# The launcher needs ssh and rsync, KubeRay's probes wget, and Triton a compiler when it runs.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends g++ openssh-client rsync wget \
    && rm -rf /var/lib/apt/lists/*
# The launcher mounts the token as the host's first user owns it, and reads HOME from the image.
RUN useradd --create-home --uid 1000 ray \
    && install --directory --owner ray --group ray /home/ray/.ray /models
ENV HF_HOME=/models \
    HF_HUB_DISABLE_TELEMETRY=1 \
    PIP_NO_CACHE_DIR=1 \
    RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO=1 \
    RAY_AUTH_MODE=token \
    RAY_USAGE_STATS_ENABLED=0 \
    VLLM_NO_USAGE_STATS=1
WORKDIR /opt/procedural
COPY cluster/requirements-gpu.txt ./

FROM base AS gpu
# CUDA comes in the wheels. Without --no-deps, pip would put faiss-cpu over faiss-gpu.
RUN pip install --no-deps --requirement requirements-gpu.txt
COPY . .
RUN pip install --no-deps .
ENV HOME=/home/ray
USER 1000
WORKDIR /home/ray

FROM base AS cpu
# PyTorch's own index has the build without CUDA.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN sed --in-place 's/^faiss-gpu==/faiss-cpu==/' requirements-gpu.txt \
    && pip install --no-deps --index-url "$TORCH_INDEX" --constraint requirements-gpu.txt torch
COPY . .
RUN pip install --constraint requirements-gpu.txt '.[audio,documents]' boto3
ENV HOME=/home/ray
USER 1000
WORKDIR /home/ray
