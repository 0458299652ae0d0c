"""From sequences of steps to what must come before what."""
