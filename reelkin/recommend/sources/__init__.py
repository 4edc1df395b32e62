"""Where candidates and their features come from. To add a source, write a module here and name its class below."""

from reelkin.recommend.sources import details, follows, neighbors, new_movies, opinion, sequels, trending, weights
from reelkin.recommend.sources.source import Source

# These rest on the history and the build alone, so the build asks them ahead of time for stored users.
BUILT: dict[str, type[Source]] = {
    "next_item": weights.NextItem,
    "ease": weights.Ease,
    "neighbors": neighbors.NeighborVotes,
    "details": details.LikeDetails,
    "opinion": opinion.OwnOpinion,
}

# These are asked at every request.
LIVE: dict[str, type[Source]] = {
    "trending": trending.Trending,
    "follows": follows.Follows,
    "sequels": sequels.Sequels,
    "new_movies": new_movies.NewMovies,
}
