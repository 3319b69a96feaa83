import sys
from pathlib import Path

# The package `benchmarks` is not installed.
sys.path.append(str(Path(__file__).resolve().parents[2]))
