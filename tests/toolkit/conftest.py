"""Tests that need torch are not collected without it. `make test-neural` installs it."""

import importlib.util

collect_ignore_glob = []
if not importlib.util.find_spec("torch"):
    collect_ignore_glob = ["neural/test_*.py", "unsupervised/test_torch_backend.py"]
