"""ONNX Runtime, which reports to its maker unless it is told not to before it is imported."""

import os

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime

__all__ = ["onnxruntime"]
