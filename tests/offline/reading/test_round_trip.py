"""Whatever is written is read back, as slow and obvious code would assemble it."""

import csv
import io
import json

import polars as pl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from offline.reading import sources

HEADER = ("user", "movie", "rating", "timestamp")

ids = st.text("07ab é林😀,;:|\"'=#\\", min_size=1, max_size=4).filter(lambda text: text == text.strip())
tables = st.lists(
    st.tuples(
        st.sampled_from(["1", "01", "B"]) | ids,
        st.sampled_from(["1", "2"]) | ids,
        st.none() | st.integers(0, 20).map(lambda quarters: quarters / 4),
        st.none() | st.integers(10**9, 10**9 + 3),
    ),
    min_size=1,
    max_size=25,
)


def expected(rows):
    by_time = sorted(rows, key=lambda row: (row[0], row[3] or 0))
    holder = {row[:2]: at for at, row in sorted(enumerate(by_time), key=lambda pair: pair[1][2] is not None)}
    return [by_time[at] for at in sorted(holder.values())]


@given(
    rows=tables,
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    note=st.sampled_from(["", "plain", 'two\n"lines", here']),
    block_length=st.sampled_from([60, 10_000]),
)
def test_delimited_text(folder, rows, separator, quoting, line_end, encoding, note, block_length):
    writer = csv.writer(buffer := io.StringIO(), delimiter=separator, quoting=quoting, lineterminator=line_end)
    writer.writerows([(*HEADER, "note"), *((*row, note) for row in rows)])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sources, "BLOCK_LENGTH", block_length)
        assert folder.rows(buffer.getvalue().encode(encoding)) == expected(rows)


@given(rows=tables)
def test_json_lines(folder, rows):
    content = "\n".join(json.dumps(dict(zip(HEADER, row, strict=True)), ensure_ascii=False) for row in rows)
    assert folder.rows(content) == expected(rows)


@given(rows=tables)
def test_parquet(folder, rows):
    pl.DataFrame(rows, HEADER, orient="row").write_parquet(buffer := io.BytesIO())
    assert folder.rows(buffer.getvalue()) == expected(rows)


@given(odd=st.text("007+-.e _", min_size=1, max_size=4).filter(lambda text: text.strip(". ")), first=st.booleans())
@example(odd="007", first=False)
@example(odd="+7", first=True)
@example(odd="-0", first=False)
@example(odd="7.0", first=False)
@example(odd="4294967303", first=False)
def test_an_id_keeps_its_spelling_among_plain_numbers(folder, odd, first):
    rows = [(str(number // 9), str(number), 3, None) for number in range(80)]
    rows.append((odd, "1", 3, None) if first else ("1", odd, 3, None))
    content = "user,movie,rating\n" + "".join(f"{user},{movie},3\n" for user, movie, *_ in rows)
    assert folder.rows(content) == expected([(user.strip(), movie.strip(), *rest) for user, movie, *rest in rows])
