"""The names by which a user picks a method."""

from enum import StrEnum


class SpaceName(StrEnum):
    LEARNED = "learned"
    COSINE = "cosine"
    EUCLIDEAN = "euclidean"
    COSINE_DEFAULT = "cosine-default"
    LPP = "lpp"


class Aggregate(StrEnum):
    MEAN = "mean"
    WEIGHTED = "weighted"
    MAJORITY = "majority"
