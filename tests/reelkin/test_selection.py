import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from reelkin.base.selection import top


@settings(max_examples=300)
@given(st.integers(0, 3_000), st.integers(0, 400), st.sampled_from([1, 3, 10**6]), st.floats(0, 1), st.integers(0, 99))
def test_the_top_is_the_start_of_a_full_sort_with_ties_by_row(size, count, distinct, share_allowed, seed):
    rng = np.random.default_rng(seed)
    scores = (rng.integers(distinct, size=size) - distinct // 2).astype(np.float32)
    seen, allowed = rng.permutation(size)[: size // 10].astype(np.int32), rng.random(size) < share_allowed
    expected = sorted(set(np.flatnonzero(allowed)) - set(seen), key=lambda row: (-scores[row], row))[:count]
    ranked = top(scores.copy(), count, seen, allowed)
    assert ranked.movies.tolist() == expected
    assert ranked.scores.tolist() == scores[expected].tolist()
