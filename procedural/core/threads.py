"""How the threads of torch, FAISS and scikit-learn wait for each other."""

import os


def let_waiting_threads_sleep() -> None:
    """OpenMP reads this once, when such a library is first imported. A user's own value wins.

    Otherwise a thread that is done spins on its core. Beside a busy program, that keeps the thread
    that it waits for from running, and two threads become slower than one.
    """
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
