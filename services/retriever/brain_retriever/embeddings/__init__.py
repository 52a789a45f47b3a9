"""Turns text into vectors, with a local ONNX model or an OpenAI-compatible server."""

from brain_retriever.embeddings.embedder import Embedder, Vectors, open_embedder

__all__ = ["Embedder", "Vectors", "open_embedder"]
