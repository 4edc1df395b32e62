"""What a few likes or a dislike do to a viewer's lists."""

from offline.fitting.model import fit_model
from offline.fitting.options import FitOptions
from reelkin.catalog.live import LiveCatalog
from reelkin.recommend.lists import Lists
from reelkin.recommend.options import ListOptions
from reelkin.recommend.rows import HomePage, RowRequest
from tests.support.studio import RATED, rows, visitor
from tests.support.tables import dataset, rows_of


def lists_of(model, movies, stars=5.0):
    return Lists(model, LiveCatalog(model.data.catalog), visitor(model, movies, stars))


def taste_rows(model, movies):
    found = HomePage(lists_of(model, movies), ListOptions()).rows([RowRequest("taste", ListOptions(n=3))] * 3)
    return {row.title: {model.data.movies[movie] for movie in row.result.movies} for row in found if row}


def test_a_fan_of_a_director_gets_a_row_of_their_other_movies(model):
    own = taste_rows(model, ["Western1", "Western3", "Western5"])["Directed by Western director 1"]
    assert len(own) == 3
    assert own <= {f"Western{number}" for number in range(7, 40, 2)}


def test_the_sequel_of_a_disliked_movie_scores_below_its_like(model):
    liked = ["Horror4", "Horror6", "Horror8"]

    def sequels_share(disliked):
        scores = lists_of(model, [*liked, disliked], [5, 5, 5, 1]).scores(rows_of(model, "Horror2", "Horror12"))
        return scores[0] / scores[1]

    assert sequels_share("Horror0") < 0.5 * sequels_share("Horror10")


def test_a_few_lines_in_another_language_make_no_taste_for_it():
    italian = {f"Western{number}" for number in range(1, 20, 2)}
    with_lines = {f"Western{number}" for number in range(21, 40, 2)}
    spoken = dict.fromkeys(italian, ("Italian",)) | dict.fromkeys(with_lines, ("English", "Italian"))
    movies = [movie._replace(attributes={"languages": spoken.get(movie.id, ("English",))}) for movie in RATED]
    model = fit_model(dataset(rows(), movies), FitOptions()).model

    assert taste_rows(model, ["Western21", "Western23", "Western25"]) == {}
    assert taste_rows(model, ["Western1", "Western3", "Western5"])["In Italian"] <= italian
