import numpy as np
import pytest
from sklearn.datasets import load_digits

from tests.data.tables import made, noise, noted

X = noise(800)
FAILED = X + 0.5 * noise(800, seed=1) > 1


def test_flags_that_together_spell_out_a_class_are_named():
    mode = np.where(FAILED, np.arange(800) % 3, -1)
    flags = {f"mode_{k}": (mode == k).astype(int) for k in range(3)} | {"rare": (noise(800, seed=2) > 2).astype(int)}
    assert noted(made({"x": X} | flags, FAILED), 'given away by "mode_0", "mode_1", "mode_2".')


@pytest.mark.parametrize(
    ("column", "target"),
    [
        (np.where(FAILED, "scrap", "sold"), FAILED),
        (FAILED * 100 + noise(800, seed=3), FAILED),
        (np.where(FAILED, np.abs(noise(800, seed=3)), 0), FAILED),
        (np.exp(noise(800, seed=3)), noise(800, seed=3)),
    ],
)
def test_a_column_that_tells_the_target_alone_is_named_and_kept(column, target):
    dataset = made({"x": X, "later": column}, target)
    assert noted(dataset, 'given away by "later".')
    assert dataset.reading.used == ("x", "later")


def test_inputs_that_are_only_good_are_not_named():
    assert not noted(made({"x": X, "z": noise(800, seed=3)}, np.sort(FAILED)), "given away")
    assert not noted(made({"x": X, "z": noise(800, seed=3)}, FAILED), "given away")
    assert not noted(made(*load_digits(return_X_y=True)), "given away")
