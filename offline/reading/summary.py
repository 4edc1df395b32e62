"""Moved."""

from offline.dataset.summary import describe_data as describe_data
