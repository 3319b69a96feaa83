"""For a system's author: a first system to start from, and the conformance suite."""
