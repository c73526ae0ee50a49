"""One module a family, holding a function of the same name that returns its `Network`."""
