"""What runs a model for council: ONNX Runtime in this process, llama.cpp, and a vLLM pool."""
