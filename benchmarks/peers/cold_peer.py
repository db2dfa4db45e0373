"""Loads the default model in sentence-transformers and embeds one query, for
`memstone bench store --cold-peer`, which times the whole process."""

from sentence_transformers import SentenceTransformer

SentenceTransformer("ibm-granite/granite-embedding-107m-multilingual", device="cpu").encode("where is my home?")
