"""A small model-written corpus, and ways to look at what a batch made of it."""

import json

import psutil
from samples import STEPS, TASK, parcel_order, transcript

from procedural.core import storage
from procedural.sources.jsonl import as_record

TEA = ["Boil the water", "Warm the teapot", "Add the leaves", "Pour the tea"]


def write_records(location, records):
    storage.write(location, "\n".join(map(json.dumps, records)).encode())


def tea_lists(task=None):
    return [{"id": f"cook-{n}", "task": task, "steps": TEA} for n in range(3)]


def videos(task=TASK, count=3, aside="My cat is asleep again."):
    sources = (transcript(n, parcel_order(n), {STEPS[2]: aside}) for n in range(count))
    return [as_record(source) | {"task": task} for source in sources]


def results(out):
    """Every file of a batch but its cache."""
    names = [name for name in storage.files_below(out) if not name.startswith(".cache/")]
    return dict(zip(names, storage.read_each(out, names), strict=True))


def statuses(out):
    manifest = json.loads(storage.read(f"{out}/manifest.json"))
    return {entry["slug"]: entry["error"] or entry["status"] for entry in manifest["tasks"]}


def client_of(server, ancestor=None):
    """The process below ours, or below `ancestor`, that is connected to the scripted server."""
    for process in psutil.Process(ancestor).children(recursive=True):
        try:
            ports = [c.raddr.port for c in process.net_connections("tcp") if c.raddr]
            if server.server_port in ports and "_Hosted" in process.cmdline()[0]:
                return process
        except psutil.NoSuchProcess:
            continue
    raise LookupError("no actor is connected")
