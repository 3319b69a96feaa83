"""Where text comes from. `interface` defines a kind of corpus source, and `registry` lists the kinds."""
