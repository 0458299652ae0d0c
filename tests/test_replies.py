import pytest

from procedural.backends.protocols import Reply
from procedural.stages.summarize.parsing import parse_steps

STEPS = ["Sand it", "Mix 2.5 litres", "Paint"]


@pytest.mark.parametrize(
    "text",
    [
        "1. Sand it\n2. Mix 2.5 litres\n3. Paint",
        "Warm the room to 20. Next:\n1: Sand it\n2) Mix 2.5 litres\n(3) Paint.",
        "Sure! Here you go:\n\n- Sand it\n* Mix 2.5 litres\n• Paint\n\nI hope that helps!",
        "**Step 1:** Sand it\n### Step 2: **Mix 2.5 litres**\nStep 3 - Paint",
        "The steps are:\nSand it\nMix 2.5 litres\nPaint",
        "1. Sand it 2. Mix 2.5 litres 3. Paint",
        "Sand it. Mix 2.5 litres. Paint.",
        "1.Sand it\n2.Mix 2.5 litres\n3.Paint",
        "1. Sand it\n   - use a block\n2. Mix 2.5 litres\n- slowly\n3. Paint",
        "1. **Prepare:**\n   - Sand it\n   - Mix 2.5 litres\n2. Paint",
        "<think>\n1. Ponder\n</think>\n1. Sand it\n2. Mix 2.5 litres\n3. Paint",
        "1. Sand it\n2. Mix 2.5 litres\n3. Paint\n4. Mix 2.5 litres\n5. paint\n6. Paint",
        "1. Sand it\n2. Mix 2.5 litres\n3. Paint\n4. dry and dry and dry and dry and dry\n5.",
    ],
)
def test_every_layout_gives_the_same_steps(text):
    assert parse_steps(Reply(text, "stop")) == STEPS


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("1. Sand it\n2. Mix the", ["Sand it"]),
        ("1. Sand it\n2. Paint\n", ["Sand it", "Paint"]),
        ("1. Sand it 2. Paint 3. Let the", ["Sand it", "Paint"]),
        ("Sand it. Mix the", ["Sand it"]),
        ("Here is what I found.\n1. Sand the", []),
        ("<think>\n1. Ponder\n2. Pon", []),
    ],
)
def test_a_step_that_was_cut_off_is_dropped(text, steps):
    assert parse_steps(Reply(text, "length")) == steps


@pytest.mark.parametrize("text", ["", "\n", "Here are the steps:", "1.\n2.\n3."])
def test_a_reply_without_steps_gives_none(text):
    assert parse_steps(Reply(text, "stop")) == []
