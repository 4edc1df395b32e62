"""What ids, ratings and times mean, and how options name the columns."""

import re
import time

import pytest

MOMENT = 1_706_725_805  # 2024-01-31 18:30:05 UTC
MIDNIGHT = 1_706_659_200


def dated(*times):
    return "user,movie,date\n" + "".join(f'a,m{number},"{when}"\n' for number, when in enumerate(times))


def test_ids_are_text(folder):
    ids = ["007", "1e3", "7", "7.0", "NA", "a/b", "null", "x" * 128]
    assert [row[0] for row in folder.rows("user,movie\n" + "".join(f"{user},m\n" for user in ids))] == ids


@pytest.mark.parametrize("content", ["a,x\n", "user,movie,rating\na,x,\n", "user,movie,plays\na,x,4000\n"])
def test_a_row_with_no_rating_or_only_a_count_is_a_watch(folder, content):
    assert folder.rows(content) == [("a", "x", None, None)]
    assert "every row is a watch" in folder.summary(content)["Scale"]


def test_a_repeated_pair_keeps_the_newest_then_the_last(folder):
    assert folder.rows("a,x,2\na,x,5\n") == [("a", "x", 5, None)]
    assert folder.rows(f"a,x,2,{MOMENT}\na,x,5,{MIDNIGHT}\na,x,1,\n") == [("a", "x", 2, MOMENT)]
    assert folder.summary("a,x,2\na,x,5\n")["Repeated pairs"].startswith("1;")


@pytest.mark.parametrize("word", ["NULL", "NA", r"\N", "Total"])
@pytest.mark.parametrize("other", ["7", "0b9e3c1a-58f2-4c11-9d0e-6f1f3a2b7c44"])
def test_among_numbers_or_uuids_a_word_for_nothing_is_no_id(folder, word, other):
    assert "line 3: the user" in folder.refusal(f"user,movie\n{other},1\n{word},1\n")


def test_a_round_id_that_r_shortened_is_spelled_out(folder):
    assert [row[1] for row in folder.rows("user,movie\n1,99999\n1,1e+05\n1,1.2e+07\n")] == [
        "99999",
        "100000",
        "12000000",
    ]


def test_a_comma_before_three_digits_is_a_fraction_only_between_semicolons(folder):
    assert folder.rows("a;x;3,125\n")[0][2] == 3.125
    assert "'3,125' is not a number such as 3.5" in folder.refusal('a,x,"3,125"\n')


@pytest.mark.parametrize(
    ("spelling", "seconds"),
    [
        *((f"{MOMENT}{tail}", MOMENT) for tail in ("", ".9", "999", "123456", "000000000")),
        ("2024-01-31T18:30:05Z", MOMENT),
        ("2024-01-31 18:30:05.987654", MOMENT),
        ("2024-01-31T20:00:05+01:30", MOMENT),
        ("2024-01-31 13:30:05-05", MOMENT),
        ("2024-01-31 18:30:05 UTC", MOMENT),
        ("Wed, 31 Jan 2024 18:30:05 GMT", MOMENT),
        ("1/31/2024 6:30:05 PM", MOMENT),
        ("1/31/24 12:00 AM", MIDNIGHT),
        ("31.01.2024 18:30", MOMENT - 5),
        *((day, MIDNIGHT) for day in ("2024-01-31", "2024/1/31", "31-Jan-24", "January 31st, 2024", "20240131")),
        ("45322.5", MIDNIGHT + 43_200),
        ("2024-01-31 19:30:05 +0100 CET", MOMENT),
        *((none, None) for none in ("0000-00-00 00:00:00", "0001-01-01T00:00:00Z", r"\N", "NULL", "0")),
    ],
)
def test_a_time_is_read_in_its_usual_spellings(folder, spelling, seconds):
    assert folder.rows(dated(spelling))[0][3] == seconds


@pytest.mark.parametrize(
    "spelling", ["2024-02-30", "2024-01-31 25:00", "soon", "24-01-31", "9999-12-31", "2024-01-31 6:30 EST", "inf"]
)
def test_what_is_not_a_time_is_refused(folder, spelling):
    assert f"line 3: the timestamp {spelling!r}" in folder.refusal(dated("2024-01-01", spelling))


def test_a_zero_among_times_is_no_date(folder):
    assert [row[3] for row in folder.rows(dated(0, MOMENT * 1000, "1970-01-01 01:00"))] == [None, None, MOMENT]


def test_a_time_may_be_a_day_ahead_and_no_more(folder):
    soon, late = int(time.time()) + 80_000, int(time.time()) + 90_000
    assert folder.rows(dated(soon))[0][3] == soon
    assert re.search("line 3: the timestamp .* is more than a day ahead", folder.refusal(dated(soon, late)))
    assert len(folder.rows(dated("2024-01-31", "2099-01-01"), "--skip-bad-rows")) == 1


def test_day_and_month_are_not_guessed(folder):
    assert "line 2: the date may be 2024-02-01 or 2024-01-02" in folder.refusal(dated("01/02/2024"))
    assert folder.rows(dated("01/02/2024"), "--date-order", "dmy")[0][3] == MIDNIGHT + 86_400
    assert folder.rows(dated("02/01/2024"), "--date-order", "mdy")[0][3] == MIDNIGHT + 86_400
    assert "the timestamp '31/01/2024'" in folder.refusal(dated("31/01/2024"), "--date-order", "mdy")
    mixed = folder.refusal(dated("31/01/2024", "01/31/2024"))
    assert "line 2: the date has the day first" in mixed


def test_one_telling_date_settles_the_order_for_all_parts(folder):
    folder.write("days/1.csv", "a,x,5,02/01/2024\n")
    folder.write("days/2.csv", "b,x,5,01/31/2024\n")
    folder.write("days/3.csv", "c,x,5\n")
    assert [row[3] for row in folder.rows(folder.path / "days")] == [MIDNIGHT + 86_400, MIDNIGHT, None]


def test_an_unknown_header_is_shown_with_the_options_that_name_it(folder):
    content = "Note,Kunde,Streifen\n5,a,x\n"
    message = folder.refusal(content)
    assert "'Note, Kunde, Streifen'" in message
    assert "--user-column" in message
    names = ["--user-column", "kunde", "--movie-column", "Streifen", "--rating-column", "Note"]
    assert folder.rows(content, *names) == [("a", "x", 5, None)]
    assert folder.rows(content, "--columns", "rating,user,movie") == [("a", "x", 5, None)]


def test_a_named_column_must_exist(folder):
    assert "found no 'Note' column" in folder.refusal("user,movie,rating\na,x,5\n", "--rating-column", "Note")


def test_an_id_column_is_preferred_to_a_name(folder):
    assert folder.rows("user,movie,user_id,movie_id\nAnn,Heat,1,2\n") == [("1", "2", None, None)]


def test_the_order_of_a_file_with_no_header_can_be_given(folder):
    content = f"x,tv,a,{MOMENT}\n"
    assert folder.rows(content, "--columns", "movie,-,user,timestamp") == [("a", "x", None, MOMENT)]
    assert "--columns" in folder.refusal(f"a,x,{MOMENT}\n")


@pytest.mark.parametrize("option", [("--columns", "user,user,movie"), ("--columns", "movie")])
def test_a_bad_option_is_refused(folder, option, capsys):
    with pytest.raises(SystemExit):
        folder.read("a,x\n", *option)
    assert repr(option[1]) in capsys.readouterr().err


def test_another_encoding_can_be_named(folder):
    assert folder.rows("Иван,x\n".encode("cp1251"), "--encoding", "cp1251")[0][0] == "Иван"
    assert "the text is not zip; name its --encoding" in folder.refusal("a,x\n", "--encoding", "zip")
