"""The default space's lists: signals find candidates, and a fitted blend orders them."""
