"""The names of methods and measures, in plain words."""

from typing import NamedTuple

from offline.evaluation.protocols import Baseline
from reelkin.models.names import Aggregate, SpaceName


class Metric(NamedTuple):
    label: str
    meaning: str


METRICS = {
    "ndcg": Metric(
        "nDCG@10",
        "How many of the right movies a list of ten holds, and how near the top: 0 is none, 1 is perfect.",
    ),
    "recall": Metric("Recall@10", "The share of the right movies that a list of ten holds."),
    "coverage": Metric("Coverage", "The share of the movies that appear in anyone's list."),
    "rmse": Metric("RMSE", "The typical error of a predicted rating, in stars. Large errors weigh more."),
    "mae": Metric("MAE", "The average error of a predicted rating, in stars."),
    "answered": Metric("By neighbors", "The share of predictions in which a neighbor took part."),
    "auc": Metric("AUC", "The chance that a watched movie scores above an unwatched one: 0.5 is guessing, 1 perfect."),
}

METHODS: dict[str, str] = {
    SpaceName.LEARNED: "The default model. It blends similar users, related movies and trends, as fits your data.",
    SpaceName.COSINE: "Similar users vote. Users are similar if their ratings point the same way.",
    SpaceName.EUCLIDEAN: "Similar users vote. Users are similar if their ratings differ little.",
    SpaceName.COSINE_DEFAULT: "As cosine, with a default rating in place of each missing one.",
    SpaceName.LPP: "Similar users vote. Users are compared after their ratings are condensed into a few numbers.",
    Aggregate.MEAN: "A prediction is the average of the neighbors' ratings.",
    Aggregate.WEIGHTED: "A prediction is an average in which closer neighbors count more.",
    Aggregate.MAJORITY: "A prediction is the neighbors' commonest rating.",
    Baseline.POPULARITY: "Everyone gets the most watched movies.",
    Baseline.TRENDING: "Everyone gets the movies that were most watched shortly before the build.",
    Baseline.LIVE_TRENDING: "Everyone gets the movies most watched lately, counted anew as each rating arrives.",
    Baseline.GENRES: "A user gets the movies whose genres they have watched most.",
    Baseline.BIAS: "A prediction is the movie's average rating, adjusted for how generous the user is.",
    Baseline.LR_HASHING: "A logistic regression on which pairs of movies are watched together.",
}

COLUMNS = {
    "baseline": "A simple method to measure against. It can't be built or served.",
    "k": "How many similar users, or neighbors, a method asks.",
    "*": "The setting that a build of this method gives by default.",
    "Interval": "Where the true figure lies, with 95% confidence.",
    "Build, s": "The seconds that it took to fit the method.",
    "Answer, ms": "The median milliseconds for one user's request, without HTTP.",
}
