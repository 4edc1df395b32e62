# How the input reaches the build service of docker-compose.yml. A setting that comes with a query is a database's URL,
# and is passed on. Any other is a path, and is mounted.
#
# A mounted path keeps its name, which tells its format. It lies six folders deep, so that one such as ../data stays
# inside /input. The Dockerfile makes those folders.
services:
  ratings:
    extends: movies${REELKIN_MOVIES_QUERY:+-query}
    environment:
      REELKIN_RATINGS: ${REELKIN_RATINGS:+/input/ratings/_/_/_/_/_/_/${REELKIN_RATINGS:-}}
    volumes:
      - type: bind
        source: ${REELKIN_RATINGS:-/dev/null}
        target: /input/ratings/_/_/_/_/_/_/${REELKIN_RATINGS:-none}
        read_only: true
        bind: { create_host_path: false }

  ratings-query:
    extends: movies${REELKIN_MOVIES_QUERY:+-query}
    environment:
      REELKIN_RATINGS: ${REELKIN_RATINGS:-}
      REELKIN_RATINGS_QUERY: ${REELKIN_RATINGS_QUERY:-}

  movies:
    environment:
      REELKIN_MOVIES: ${REELKIN_MOVIES:+/input/movies/_/_/_/_/_/_/${REELKIN_MOVIES:-}}
    volumes:
      - type: bind
        source: ${REELKIN_MOVIES:-/dev/null}
        target: /input/movies/_/_/_/_/_/_/${REELKIN_MOVIES:-none}
        read_only: true
        bind: { create_host_path: false }

  movies-query:
    environment:
      REELKIN_MOVIES: ${REELKIN_MOVIES:-}
      REELKIN_MOVIES_QUERY: ${REELKIN_MOVIES_QUERY:-}
