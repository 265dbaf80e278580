"""Turns labelled frames into ONNX models."""
