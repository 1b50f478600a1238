import pytest

from bitquorum.circuit.source import MIN_WIDTH, Lfsr


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("width", range(MIN_WIDTH, 17))
def test_a_register_visits_every_nonzero_state_once(width, mirrored):
    register, state, seen = Lfsr.maximal(width, 3, mirrored=mirrored), 1, set()
    while state not in seen:
        seen.add(state)
        state = register.step(state)
    assert state == 1
    assert seen == set(range(1, 2**width))


def test_the_mask_register_has_the_full_period():
    # 2**31 - 1 is prime, so a step that is not the identity has the full period if 2**31 steps equal one.
    register = Lfsr.maximal(31, 4)
    one_step = images = [register.step(1 << bit) for bit in range(31)]

    def apply(images, state):
        result = 0
        for bit, image in enumerate(images):
            result ^= image * (state >> bit & 1)
        return result

    for _ in range(31):
        images = [apply(images, image) for image in images]
    assert images == one_step != [1 << bit for bit in range(31)]


def test_a_leap_replaces_the_whole_draw_and_keeps_the_period():
    assert Lfsr.maximal(8, 4).leap == 4
    assert Lfsr.maximal(8, 5).leap == 7  # 5 and 6 share a factor with 255.
