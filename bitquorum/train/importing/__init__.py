"""Imitating a model that was trained elsewhere.

source.py        what any model offers: onnx_file.py and estimator.py are the two kinds
onnx_*.py        an ONNX file's graph, its inputs, and the process that runs it
feed.py          which of the table's columns it takes, and how the user's own values reach it
teacher.py       what its outputs mean, as classes or as targets
panel.py         all of the teachers, and how a new table reaches them
checks.py        whether the rows suit it, or would with other settings
faculty.py       all of that for each model, with the data set
near_rows.py     more rows to ask it about
imitation.py     training on its answers
calibration.py   the rows that the band and the flag rest on
"""
