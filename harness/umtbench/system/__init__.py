"""Systems under test. The harness knows a system only through its manifest, and never imports its code."""
