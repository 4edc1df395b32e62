import pytest
from hypothesis import given
from hypothesis import strategies as st

from reelkin.base.errors import InputError
from reelkin.base.ids import IdMap, clean_id
from reelkin.base.live_ids import UNKNOWN, LiveIds

texts = st.text(st.sampled_from("07aZé東😀/ "), max_size=3)


@given(st.sets(texts), texts)
def test_an_id_map_finds_what_a_list_does(ids, asked):
    ordered = sorted(ids)
    mapped = IdMap.of(ordered)
    assert list(mapped) == [mapped[row] for row in range(len(mapped))] == ordered
    assert [mapped.row(text) for text in ordered] == list(range(len(ordered)))
    assert mapped.row(asked) == (ordered.index(asked) if asked in ids else None)


def test_new_ids_get_the_next_rows_however_many_there_are():
    ids, expected = LiveIds(IdMap.of(["b", "é"])), {"b": 0, "é": 1}
    for size in (0, 1, 3, 50, 5000):
        batch = [*(f"{number}é" for number in range(size)), "é", "0é"]
        assert ids.rows(batch).tolist() == [expected.get(text, UNKNOWN) for text in batch]
        assert ids.add(batch).tolist() == [expected.setdefault(text, len(expected)) for text in batch]
    assert ids.ids() == [ids[row] for row in range(len(ids))] == list(expected)
    assert [ids.row(text) for text in (*expected, "nobody")] == [*expected.values(), None]


@pytest.mark.parametrize(
    ("text", "cause"), [(" ", "empty"), ("..", "URL"), ("x" * 129, "128 characters"), ("a\0b", "control character")]
)
def test_an_id_that_could_not_be_asked_for_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        clean_id(text)
