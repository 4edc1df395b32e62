"""The classes that a saved model may be made of."""

from reelkin.arrays import SparseRows
from reelkin.audiences import Audiences
from reelkin.baseline import Baseline
from reelkin.catalog import Catalog
from reelkin.dataset import Dataset
from reelkin.history import Ratings
from reelkin.ids import IdMap, Texts
from reelkin.model import Model
from reelkin.spaces.classic.projected import IndexedVectors, ProjectedVectors
from reelkin.spaces.classic.space import ClassicSpace
from reelkin.spaces.classic.sparse import SparseVectors
from reelkin.spaces.learned.blend import Blend
from reelkin.spaces.learned.encoder import Encoder
from reelkin.spaces.learned.factors import RatingModel, Side
from reelkin.spaces.learned.links import Links
from reelkin.spaces.learned.signals import Signals
from reelkin.spaces.learned.space import LearnedSpace

_SHARED = (Audiences, Baseline, Catalog, Dataset, IdMap, Model, Ratings, SparseRows, Texts)
_CLASSIC = (ClassicSpace, IndexedVectors, ProjectedVectors, SparseVectors)
_LEARNED = (Blend, Encoder, LearnedSpace, Links, RatingModel, Side, Signals)

MODEL_PARTS: dict[str, type] = {part.__name__: part for part in (*_SHARED, *_CLASSIC, *_LEARNED)}
