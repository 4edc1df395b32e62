"""Reading the histories that people export from Letterboxd and IMDb."""
