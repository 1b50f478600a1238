import numpy as np

from bitquorum.model.ensemble import Model
from bitquorum.spec.words import Word, answer_word, pack_rows
from tests.designs import random_codes, random_ensemble


def test_the_first_input_is_in_the_lowest_bits():
    assert pack_rows(random_ensemble(inputs=3, bits=4), np.array([[1, 2, 15]], np.uint16)) == [b"\x21\x0f"]


def test_answers_survive_packing():
    ensemble = random_ensemble(passes=2)
    answers, word = Model(ensemble).answer(random_codes(ensemble, 5)), answer_word(ensemble)
    again = word.unpack(word.pack(answers))
    assert again.keys() == answers.keys()
    assert all(np.array_equal(again[name], answers[name]) for name in answers)


def test_a_difference_names_its_member_and_field():
    word = Word.of(("class", 2, {}), ("score", 2, {"pass": 1, "member": 2}))
    assert word.differences(b"\x10", b"\x30") == ["score of member 1: expected 1, got 3"]
    assert word.differences(b"\x10", b"\x90") == ["the padding is not zero"]
