"""The platforms that the locked packages have wheels for.

`make` runs this file before it installs, so it imports nothing of ours.
"""

import platform
import sys

OLDEST_PYTHON, TOO_NEW_PYTHON = (3, 11, 5), (3, 15)
SYSTEMS = ("Linux x86_64", "Linux aarch64", "Darwin arm64")
OLDEST_MACOS = 15


def problem() -> str:
    """Why this Python cannot run procedural, or nothing."""
    system = f"{platform.system()} {platform.machine()}"
    macos = platform.mac_ver()[0].partition(".")[0]
    if not OLDEST_PYTHON <= sys.version_info[:3] < TOO_NEW_PYTHON:
        return (
            f"procedural needs Python 3.11.5 to 3.14, and this is {platform.python_version()}."
            " Name another, as in: make PYTHON=python3.12"
        )
    if system not in SYSTEMS or int(macos or OLDEST_MACOS) < OLDEST_MACOS:
        return (
            f"procedural runs on Linux (x86-64 or ARM64) and on macOS {OLDEST_MACOS} or later with"
            f" Apple silicon, and this is {system} {macos}".rstrip()
            + ". On Windows, use WSL."
        )
    return ""


if __name__ == "__main__":
    sys.exit(problem() or 0)
