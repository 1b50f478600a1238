"""Imitating a model that was trained elsewhere, from an ONNX file or a scikit-learn estimator."""
