"""The classes that a saved model may be made of."""

from reelkin.arrays import SparseRows
from reelkin.baseline import Baseline
from reelkin.catalog import Catalog
from reelkin.dataset import Dataset
from reelkin.history import Ratings
from reelkin.ids import IdMap, Texts
from reelkin.model import Model
from reelkin.spaces.classic.projected import ProjectedStars, ProjectedWatches
from reelkin.spaces.classic.space import ClassicSpace
from reelkin.spaces.classic.sparse import SparseVectors

_SHARED = (Baseline, Catalog, Dataset, IdMap, Model, Ratings, SparseRows, Texts)
_CLASSIC = (ClassicSpace, ProjectedStars, ProjectedWatches, SparseVectors)
_LEARNED = ()

MODEL_PARTS: dict[str, type] = {part.__name__: part for part in (*_SHARED, *_CLASSIC, *_LEARNED)}
