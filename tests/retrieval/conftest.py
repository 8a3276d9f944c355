from tests.retrieval.corpora import engine

__all__ = ["engine"]
