"""The scale that ratings are on, and the strays that must not shift it."""

import numpy as np
import pytest

RANDOM = np.random.default_rng(0)
STARS = RANDOM.choice([1, 2, 3, 4, 5], 2000, p=[0.06, 0.11, 0.27, 0.35, 0.21]).tolist()
FEW = [5, 2, 4, 4, 1, 3, 5, 2]


def rated(*ratings):
    return "user,movie,rating\n" + "".join(f"{at % 7},{at},{stars}\n" for at, stars in enumerate(ratings))


@pytest.mark.parametrize(
    ("ratings", "scale"),
    [
        ([3, 5, 4], (1, 5)),
        ([5], (1, 5)),
        ([2, 3.5], (0.5, 5)),
        ([1.2, 4.7], (1, 5)),
        ([*STARS, 0], (0, 5)),
        ([2, 4, 5, 5, 4, 10], (1, 10)),
        ([*(2 * stars for stars in STARS), 0], (0, 10)),
        ([1], (0, 1)),
        ([0, 1, 1, 1, 5], (0, 5)),
        ([-1, 1, 1], (-1, 1)),
        ([-9.5, 0.3, 8], (-10, 10)),
        ([10, 80, 85, 90], (0, 100)),
        ([-2, -1, 0, 1, 1, 2, 2, 2], (-2, 2)),
        (list(range(1, 14)), (1, 13)),
        ([1, 250_000], (1, 250_000)),
    ],
)
def test_the_scale_is_the_customary_one_that_holds_the_ratings_or_their_own_range(folder, ratings, scale):
    assert folder.read(rated(*ratings)).data.scale == scale


@pytest.mark.parametrize(
    "counts",
    [
        [1, 3, 1, 7, 2, 40, 1, 250],
        *(RANDOM.zipf(power, 2000).clip(max=900_000) for power in (1.3, 2, 3.5)),
        *(RANDOM.geometric(chance, 2000) for chance in (0.05, 0.4, 0.7)),
        *(RANDOM.poisson(mean, 2000) for mean in (0.3, 1, 2, 3, 4, 5, 30)),
        *(RANDOM.lognormal(mean, spread, 2000).round(1) for mean in (0, 1, 4, 7) for spread in (0.7, 1.5)),
    ],
)
def test_counts_have_no_strays(folder, counts):
    data = folder.read(rated(*counts)).data
    assert len(data.ratings) == len(counts)
    assert data.scale.highest >= np.float32(max(counts))


@pytest.mark.parametrize(
    ("ratings", "strays", "scale"),
    [
        (STARS, [1997], (1, 5)),
        (STARS, [99] * 100, (1, 5)),
        (STARS, [99] * 3000, (1, 5)),
        (STARS, [45, 55, 2001, -99], (1, 5)),
        (STARS, [6], (1, 5)),
        (STARS, [7, 10, 8], (1, 5)),
        (STARS, [-1] * 1500, (1, 5)),
        (FEW, [95], (1, 5)),
        ([2 * stars for stars in FEW], [-1, -1], (1, 10)),
        ([20 * stars for stars in STARS], [1997], (0, 100)),
        ([stars - 3 for stars in STARS], [1997], (-2, 2)),
        ([0, 0, 0, 1] * 50, [99], (0, 1)),
    ],
)
def test_strays_stop_the_reading_and_never_shift_the_scale(folder, ratings, strays, scale):
    content = rated(*ratings, *strays)
    message = folder.refusal(content)
    assert f"line {len(ratings) + 2}: the rating {strays[0]} is off the scale" in message
    assert all(way in message for way in ("--scale", f"--unrated {strays[0]}"))
    assert ("--skip-bad-rows" in message) == (len(strays) <= len(ratings))
    data = folder.read(content, "--skip-bad-rows").data
    assert (len(data.ratings), data.scale) == (len(ratings), scale)


def test_the_lines_of_further_strays_are_named(folder):
    assert "also at 11, 12" in folder.refusal(rated(*FEW, 99, 99, 99))


def test_a_rating_can_mean_not_rated(folder):
    reading = folder.read(rated(*FEW, 0, 0), "--unrated", 0)
    assert (np.isnan(reading.data.ratings.stars).sum(), reading.data.scale) == (2, (1, 5))


def test_a_given_scale_holds(folder):
    assert folder.read(rated(*FEW, 95), "--scale", -5, 100).data.scale == (-5, 100)
    assert folder.read("a,x\n", "--scale", 1, 10).data.scale == (1, 10)
    assert "line 6: the rating 1 is off the scale" in folder.refusal(rated(*FEW), "--scale", 2, 5)
    with pytest.raises(SystemExit, match="the lowest rating and then the highest"):
        folder.read(rated(*FEW), "--scale", 5, 1)
