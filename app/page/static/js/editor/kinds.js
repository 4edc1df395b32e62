// The kinds of row. `holds` is what may stand in its title.

export const KINDS = {
  for_you: { name: "Top picks", about: "What this viewer is most likely to watch and like." },
  because: { name: "Because you liked", about: "Movies like one that they liked.", holds: "{movie}" },
  taste: { name: "A taste", about: "A director, actor or country that they favor.", holds: "{value}" },
  discover: { name: "Hidden gems", about: "Picks for them that few people know." },
  continue: { name: "Continue watching", about: "What they have started, and the next episodes." },
  saved: { name: "Watchlist", about: "What they have saved." },
  again: { name: "Watch again", about: "Favorites that they have not seen lately." },
  upcoming: { name: "Coming soon", about: "Unreleased movies that suit them." },
  trending: { name: "Trending", about: "What is watched most now." },
  new: { name: "New", about: "The latest releases." },
  top_rated: { name: "Top rated", about: "What viewers rate highest." },
  chosen: { name: "Chosen by you", about: "The movies that you choose, in your order, less what the viewer has seen." },
  sorted: { name: "Sorted", about: "All that passes the filters, in the order that you choose." },
};
