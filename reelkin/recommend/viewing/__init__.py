"""The lists that follow a viewer's playback: what to resume, what comes next, and what to come back to."""
