"""Handing work out by plan, by hand and from the pool, and following how far it is."""
