import pytest
from hypothesis import given
from hypothesis import strategies as st

from reelkin.base.errors import InputError
from reelkin.base.ids import IdMap, clean_id

texts = st.text(st.sampled_from("07aZé東😀/ "), max_size=3)


@given(st.sets(texts), texts)
def test_an_id_map_finds_what_a_list_does(ids, asked):
    ordered = sorted(ids)
    mapped = IdMap.of(ordered)
    assert list(mapped) == [mapped[row] for row in range(len(mapped))] == ordered
    assert [mapped.row(text) for text in ordered] == list(range(len(ordered)))
    assert mapped.row(asked) == (ordered.index(asked) if asked in ids else None)


@pytest.mark.parametrize(
    ("text", "cause"), [(" ", "empty"), ("..", "URL"), ("x" * 129, "128 characters"), ("a\0b", "control character")]
)
def test_an_id_that_could_not_be_asked_for_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        clean_id(text)
