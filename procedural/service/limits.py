"""What one request may ask for. docs/service.md states the same."""

BODY_BYTES = 1 << 20
HEADER_WAIT_S, BODY_WAIT_S = 20, 30
TEXT_CHARACTERS = 2000
EXPLANATION_CHARACTERS = 10_000
RUN_STEPS = 500
EMBEDDED_TEXTS = 256
SEARCH_RESULTS = 100
SOLVER_S = 20  # Below the 30 s after which Serve takes a silent replica for dead.
REQUEST_S = 60
RETRY_AFTER_S = 1
