"""The core: a model, and the one way from a history to an answer."""

import sys

if sys.platform == "win32":
    sys.exit("error: Reelkin needs the file locks of Linux or macOS. On Windows, run it in WSL or Docker.")
