"""What becomes of an order before it is a list. Each rule takes an `Order` and gives another.

A rule is only ever asked for allowed movies, and asks for no others, so none can bring back what a filter forbids.
`applying.py` applies them in turn.
"""
