"""Moved."""

from offline.dataset.assembly import assemble as assemble
