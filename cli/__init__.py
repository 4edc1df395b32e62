"""The `reelkin` command: the one place that knows of both the server and the offline job."""
