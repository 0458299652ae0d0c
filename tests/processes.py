"""Runs of a made-up process with two routes and a rework loop, some with a planted mistake."""

import random
from datetime import datetime, timedelta

from procedural import Source

TASK = "handle a returned item"
OPEN, IDENTIFY, TEST, REPAIR = "Open return", "Identify customer", "Test device", "Repair device"
GRADE, RESTOCK, REFUND, CLOSE = "Grade garment", "Restock garment", "Refund", "Close return"
WIPE, STRAY = "Wipe device", "Delete customer"
OWN_WORDS = {
    OPEN: ["Opened a return ticket", "logged the return", "Parcel arrived so I started an RMA"],
    IDENTIFY: ["Looked up the customer", "found the buyer's account", "Checked who had ordered it"],
    WIPE: ["Wiped the device", "did a factory reset", "Erased the old data from the device"],
    TEST: ["Tested the device", "ran the diagnostics", "Checked that the device works"],
    REPAIR: ["Repaired the device", "sent it to the workshop to be fixed"],
    GRADE: ["Graded the garment", "inspected the clothes for wear", "Looked it over for stains"],
    RESTOCK: ["Put it back on the shelf", "restocked the garment", "Returned it to stock"],
    REFUND: ["Refunded the money", "issued the refund", "Paid it back to their card"],
    CLOSE: ["Closed the ticket", "marked the case as done", "Closed the return"],
    STRAY: ["Gave away a voucher"],
}
MISTAKES = {
    "missed": lambda run: [step for step in run if step != IDENTIFY],
    "repeated": lambda run: [*run[:-1], REFUND, CLOSE],
    "foreign": lambda run: [*run[:-2], STRAY, *run[-2:]],
    "early": lambda run: [*run[:-2], CLOSE, REFUND],
    "not_redone": lambda run: [OPEN, IDENTIFY, WIPE, TEST, REPAIR, REFUND, CLOSE],
}


def sound_run(rng):
    middle = [WIPE, TEST] if rng.random() < 0.6 else [GRADE, RESTOCK]
    middle.insert(rng.randrange(3), IDENTIFY)
    rework = [REPAIR, TEST] * (TEST in middle and rng.random() < 0.4)
    return [OPEN, *middle, *rework, REFUND, CLOSE]


def runs(count, seed=0):
    """Each with the kind of its mistake, which one in six has."""
    rng = random.Random(seed)
    kinds = [list(MISTAKES)[at // 6 % 5] if at % 6 == 0 else None for at in range(count)]
    return [(MISTAKES.get(kind, list)(sound_run(rng)), kind) for kind in kinds]


def log_text(all_runs):
    """Each step takes 10 minutes, after a wait of 20. A refund waits for a day."""
    rows = ["Case,Activity,Start,End"]
    for number, (run, _) in enumerate(all_runs):
        now = datetime(2026, 3, 2) + timedelta(hours=number)
        for step in run:
            start = now + timedelta(minutes=1440 if step == REFUND else 20)
            rows.append(f"c{number:03},{step},{start},{(now := start + timedelta(minutes=10))}")
    return "\n".join(rows)


def in_own_words(all_runs, seed=0):
    rng = random.Random(seed)
    lists = ([rng.choice(OWN_WORDS[step]) for step in run] for run, _ in all_runs)
    return [Source(id=f"r{at:03}", task=TASK, steps=steps) for at, steps in enumerate(lists)]
