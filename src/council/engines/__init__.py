"""The model servers that council itself starts: the embedded engine, and a vLLM pool."""
