"""An ONNX file as a model to imitate: its graph, its inputs, and the process that runs it."""
