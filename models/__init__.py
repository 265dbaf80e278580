"""The shipped ONNX models, and the code that loads and runs a model."""
