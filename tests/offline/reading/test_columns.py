"""Of several likely columns the one whose values fit is read, and a reading that can't be right is refused."""

import polars as pl
import pytest

DAY = 1_706_659_200  # 2024-01-31
RATED = [(user, movie, 1 + (user + movie) % 5) for user in (1, 2, 3) for movie in (101, 102, 103)]


def lines(form, header=None):
    rows = [form.format(*row, n=number) for number, row in enumerate(RATED, 1)]
    return "\n".join([header, *rows] if header else rows)


@pytest.mark.parametrize(
    ("header", "form", "time"),
    [
        ("user,item,label", "{},{},{}", None),
        ("user,item,my_score,avg_score", "{},{},{},3.3", None),
        ("user,movie,rating,score", "{},{},PG-13,{}", None),
        ("user,movie,rating,stars", "{},{},,{}", None),
        ("user_id,username,movie,rating", ",{},{},{}", None),
        ("user,tmdb_id,movie,rating", "{},{n},{},{}", None),
        ("user,movie,imdb_id,rating", "{},A Title,{},{}", None),
        ("user,movie,rating,updated_at,created_at", "{},{},{},,2024-01-31", DAY),
        ("user,movie,rating,time,seen_on", "{},{},{},5400,2024-01-31", DAY),
        ("user,movie,rating,release_date,watch_time", "{},{},{},1999-01-31,5400", None),
        ("user,movie,event_type,event_value", "{},{},RATING,{}", None),
        ("user,movie,rating,type", "{},{},{},episode", None),
    ],
)
def test_the_column_whose_values_fit_is_read(folder, header, form, time):
    assert folder.rows(lines(form, header)) == [(str(user), str(movie), stars, time) for user, movie, stars in RATED]


def test_a_sparse_rating_column_beats_a_full_one_with_a_vague_name(folder):
    assert [row[2] for row in folder.rows("user,movie,label,rating\na,x,1,\na,y,0,\na,z,1,4\n")] == [None, None, 4]


def test_true_and_false_are_ratings(folder):
    assert [row[2] for row in folder.rows("user,movie,liked\na,x,t\na,y,f\n")] == [1, 0]


def test_dates_that_are_spread_over_columns_are_remarked_on(folder):
    summary = folder.summary(lines("{},{},{},31,1,2024", "user,movie,rating,date_day,date_month,date_year"))
    assert "no timestamp was read from 'date_day" in summary["Columns"]


@pytest.mark.parametrize("write", [pl.DataFrame.write_parquet, pl.DataFrame.write_csv])
def test_a_folder_can_name_a_column(folder, write):
    for day, movie in (("2024-01-31", "x"), ("2024-02-01", "y")):
        write(pl.DataFrame({"user": ["a"], "movie": [movie]}), folder.write(f"out/dt={day}/part-0", ""))
    assert folder.rows(folder.path / "out") == [("a", "x", None, DAY), ("a", "y", None, DAY + 86_400)]


def test_options_are_obeyed_where_a_header_is_found(folder):
    content = "user,movie,rating,mine,date\na,x,1,5,2024-01-31\n"
    assert folder.rows(content, "--columns", "movie,user,-,rating") == [("x", "a", 5, None)]
    assert folder.rows(content, "--rating-column", "-", "--timestamp-column", "-") == [("a", "x", None, None)]
    assert folder.rows(content, "--columns", "user,movie,rating", "--rating-column", "mine") == [("a", "x", 5, None)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lines("{n}\t{}\t{}\t{}"), "its dates would be in 1970"),
        (lines("{n},{},{}"), "each user would have one row"),
        (lines("{n},{},{},2024-01-31 18:{n:02},{}"), "each user would have one row"),
        (lines("{},{},2024-01-31,{}"), "Most rows are like that"),
        (lines('"{n}" {} {} {}', '"user" "movie" "rating"'), "Most rows are like that"),
        (lines("review/user: {}\nreview/movie: {}\n"), "names and values"),
        ("userId,101,102,103\n1,5,0,4\n2,0,3,1\n", "a row for each user and movie"),
    ],
)
def test_a_reading_that_cannot_be_right_is_refused_with_the_way_out(folder, content, cause):
    message = folder.refusal(content)
    assert cause in message
    assert "--skip-bad-rows" not in message


@pytest.mark.parametrize("header", [None, '"user" "movie" "rating"'])
def test_the_way_out_works(folder, header):
    rows = folder.rows(lines('"{n}" {} {} {}', header), "--columns", "-,user,movie,rating")
    assert rows == [(str(user), str(movie), stars, None) for user, movie, stars in RATED]


def test_timestamps_that_are_no_dates_only_give_the_order(folder):
    content = "user,movie,rating,timestamp\na,x,2,300\na,x,5,100\na,y,1,200\n"
    assert folder.rows(content) == [("a", "y", 1, None), ("a", "x", 2, None)]
    assert "1970" in folder.summary(content)["Columns"]
    assert folder.rows(content, "--timestamp-column", "timestamp")[0][3] == 200


def test_the_environment_can_name_the_input_and_a_command_can_repeat_it(folder, monkeypatch):
    monkeypatch.setenv("REELKIN_MOVIES", str(folder.write("mine.csv", "movie,title\nx,Heat\n")))
    words = ["--scale", "-2", "5", "--columns", "-,user,movie", "--skip-bad-rows"]
    options = folder.options(folder.write("ratings.csv", "1,a,x\n"), *words)
    monkeypatch.delenv("REELKIN_MOVIES")
    assert folder.options(*options.as_arguments()[1:]) == options
    assert [movie.title for movie in folder.movies(*options.as_arguments()[1:])] == ["Heat"]


@pytest.mark.parametrize(
    ("cells", "stars"),
    [
        (["★★★★½", "½", "★★☆☆☆"], [4.5, 0.5, 2]),
        (["⭐️⭐️", "***", "4"], [2, 3, 4]),
        (["4/5", "2.5 out of 5 stars", "1 star"], [4, 2.5, 1]),
    ],
)
def test_stars_are_read_as_people_write_them_and_a_heart_does_not_displace_them(folder, cells, stars):
    content = "User,Movie,Rating,Liked\n" + "".join(f"a,{at},{cell},False\n" for at, cell in enumerate(cells))
    assert [row[2] for row in folder.rows(content)] == stars


@pytest.mark.parametrize(
    ("header", "form"),
    [("user,movie,vote,overall", "{},{},{n},{}"), ("user,movie,score,review_rating,stars", "{},{},{n},3,{}")],
)
def test_votes_for_a_review_are_not_its_stars(folder, header, form):
    assert [row[2] for row in folder.rows(lines(form, header))] == [stars for *_, stars in RATED]


@pytest.mark.parametrize(
    ("header", "form", "option"),
    [
        ("user,movie,rating,label", "{},{},good,1", "--rating-column"),
        ("user,movie,story_score,acting_score", "{},{},{},3", "--rating-column"),
        ("user,movie,score,overall", "{},{},{},3", "--rating-column"),
        ("user,movie,rating,date", "{},{},{},Weekend", "'date' is not the timestamp, give --timestamp-column"),
    ],
)
def test_a_guess_that_is_not_sure_names_the_option_that_settles_it(folder, header, form, option):
    message = folder.refusal(lines(form, header))
    assert option in message
    assert "--skip-bad-rows" not in message


def test_a_column_that_is_passed_over_is_named_with_one_of_its_cells(folder):
    content = lines("{},{},PG-13,{},Weekend", "user,movie,rating,stars,Time")
    assert len(folder.rows(content)) == len(RATED)
    remarks = folder.summary(content)["Columns"]
    assert "no rating was read from 'rating', which holds such as 'PG-13'" in remarks
    assert "no timestamp was read from 'Time', which holds such as 'Weekend'" in remarks


@pytest.mark.parametrize(
    ("header", "form"), [("0,1,2", "{},{},{}"), (",0,1,2", "{n},{},{},{}"), ("V1,V2,V3", "{},{},{}")]
)
def test_a_header_that_only_numbers_the_columns_is_no_row(folder, header, form):
    assert folder.rows(lines(form, header)) == [(str(user), str(movie), stars, None) for user, movie, stars in RATED]
