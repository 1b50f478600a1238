import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bitquorum.circuit.words import Word
from bitquorum.model.ensemble import Model
from tests.designs import random_ensemble, random_words

field_sizes = st.tuples(st.integers(1, 30), st.lists(st.integers(1, 4), max_size=3))


@st.composite
def words_and_values(draw):
    sizes = draw(st.lists(field_sizes, min_size=1, max_size=4))
    word = Word.of(*((f"f{k}", bits, dict(zip("abc", shape, strict=False))) for k, (bits, shape) in enumerate(sizes)))
    rng, rows = np.random.default_rng(draw(st.integers(0, 99))), draw(st.integers(1, 3))
    return word, {field.name: rng.integers(1 << field.bits, size=(rows, *field.shape)) for field in word.fields}


@given(words_and_values())
def test_any_fields_survive_packing(case):
    word, values = case
    again = word.unpack(word.pack(values))
    assert again.keys() == values.keys()
    assert all(np.array_equal(again[name], values[name]) for name in values)


@given(words_and_values())
def test_each_number_lies_at_its_published_bit_and_nothing_else_is_set(case):
    word, values = case
    by_hand = sum(
        int(number) << lsb
        for field in word.fields
        for number, (_, lsb) in zip(values[field.name][0].ravel(), field.elements(), strict=True)
    )
    assert word.pack(values)[0] == by_hand.to_bytes(word.size, "little")


@given(words_and_values(), st.data())
def test_any_flipped_bit_is_one_difference(case, data):
    word, values = case
    packed, bit = word.pack(values)[0], data.draw(st.integers(0, word.bits - 1))
    flipped = (int.from_bytes(packed, "little") ^ 1 << bit).to_bytes(word.size, "little")
    assert (len(word.differences(packed, packed)), len(word.differences(packed, flipped))) == (0, 1)


def test_the_first_input_is_in_the_lowest_bits():
    assert random_ensemble(inputs=3, bits=4).pack_rows(np.array([[1, 2, 15]], np.uint16)) == [b"\x21\x0f"]


def test_answers_of_either_task_come_back_as_the_same_record():
    for ensemble in (random_ensemble(passes=2), random_ensemble(classes=0)):
        answers = Model(ensemble).answer(random_words(ensemble, 5))
        again = ensemble.unpack_answers(ensemble.pack_answers(answers))
        assert type(again) is type(answers)
        assert all(np.array_equal(again.by_name()[name], values) for name, values in answers.by_name().items())


def test_a_difference_names_its_member_and_field():
    word = Word.of(("class", 2, {}), ("score", 2, {"pass": 1, "member": 2}))
    assert word.differences(b"\x10", b"\x30") == ["score of member 1: expected 1, got 3"]
    assert word.differences(b"\x10", b"\x90") == ["the padding is not zero"]
