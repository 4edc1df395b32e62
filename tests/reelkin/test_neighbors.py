import numpy as np
import pytest

from reelkin.models.neighbors import VectorIndex

USERS = 20_000


@pytest.fixture(scope="module")
def vectors():
    """Unit vectors that each mix two of 60 tastes, with noise. The last user has watched nothing."""
    rng = np.random.default_rng(0)
    tastes = rng.normal(size=(60, 64))
    mixed = tastes[rng.integers(60, size=USERS)] + 0.6 * tastes[rng.integers(60, size=USERS)]
    mixed += 0.6 * rng.normal(size=mixed.shape)
    mixed /= np.linalg.norm(mixed, axis=1, keepdims=True)
    mixed[-1] = 0
    return mixed.astype(np.float32)


@pytest.fixture(scope="module")
def index(vectors):
    return VectorIndex.build(vectors)


def nearest(vectors, user, count):
    return [row for row in np.argsort(-vectors @ vectors[user]) if row != user][:count]


def test_a_small_index_is_exact(vectors):
    few = vectors[:500]
    assert VectorIndex.build(few).search(few[3], 20, own_row=3).users.tolist() == nearest(few, 3, 20)


@pytest.mark.parametrize("count", [64, 1_000])
def test_a_large_index_is_approximate_and_finds_most_of_the_exact_neighbors(vectors, index, count):
    assert not index.is_exact
    found = [index.search(vectors[user], count, own_row=user).users for user in range(50)]
    assert {len(users) for users in found} == {count}
    assert np.mean([np.isin(users, nearest(vectors, user, count)) for user, users in enumerate(found)]) > 0.85


def test_the_search_widens_past_erased_users(vectors, index):
    erased = np.ones(USERS, np.bool_)
    erased[-11:] = False
    assert sorted(index.search(vectors[0], 64, erased=erased).users) == list(range(USERS - 11, USERS - 1))


def test_a_mapped_index_answers_the_same(vectors, index, tmp_path):
    index.save(tmp_path / "index")
    mapped = VectorIndex.load(tmp_path / "index")
    assert np.array_equal(mapped.search(vectors[5], 64), index.search(vectors[5], 64))
