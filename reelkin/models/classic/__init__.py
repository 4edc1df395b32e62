"""The exact textbook methods: cosine, Euclidean, cosine with a default, and Locality Preserving Projections."""
