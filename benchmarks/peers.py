"""The programs that picrf is measured against."""

import subprocess
import sys
from importlib.util import find_spec

PEERS = {"pycrfsuite": "python-crfsuite==0.9.12", "sklearn_crfsuite": "sklearn-crfsuite==0.5.0"}


def install() -> None:
    if missing := [package for module, package in PEERS.items() if not find_spec(module)]:
        installer = ["uv", "pip", "install", "--python", sys.executable]
        if find_spec("pip"):
            installer = [sys.executable, "-m", "pip", "install"]
        subprocess.run([*installer, *missing], check=True, stdout=sys.stderr)
