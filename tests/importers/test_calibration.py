from dataclasses import replace

import numpy as np

from bitquorum.importers.calibration import Calibration
from bitquorum.settings import design_file
from tests.importers.test_matching import BY_NUMBER, LOGITS, Z, matched_to


def test_the_rows_that_calibrate_share_no_group_with_those_that_are_held_out():
    matched = matched_to(LOGITS, Z, BY_NUMBER)
    test = replace(matched.dataset.test, groups=np.arange(len(matched.dataset.test)) // 20)
    design = design_file.from_values({"data.test": "test.csv", "stream.early_stop": 0.05})
    calibration = Calibration(design, replace(matched, dataset=replace(matched.dataset, test=test)))
    taken, left = set(calibration.rows(None).groups), set(calibration.matched.dataset.test.groups)
    assert (len(taken), len(left), taken & left) == (5, 5, set())
