"""Reelkin beside what one could run instead, in one run on the same data. `make peers` installs them.

Reelkin is built with its default options and asked over HTTP.
"""
