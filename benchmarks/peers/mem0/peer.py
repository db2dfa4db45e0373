"""mem0 as a peer of `memstone bench`; see docs/benchmarks/recall.md.

It stores turns as they are, with local Qdrant, BM25 and spaCy on. With
--llm MODEL, mem0 extracts facts through OPENAI_BASE_URL instead, and a fact
counts as the turn that it came from.
"""

import argparse
import json
import os
import sys
import tempfile

# Libraries print, and stdout belongs to the protocol.
REPLIES = sys.stdout
sys.stdout = sys.stderr


def send(message):
    print(json.dumps(message), file=REPLIES, flush=True)


class BenchEmbedder:
    """Gets vectors from the benchmark, so that every system has the same model."""

    def embed_batch(self, texts, memory_action=None):
        if not texts:
            return []
        send({"embed": texts, "purpose": "query" if memory_action == "search" else "passage"})
        return json.loads(sys.stdin.readline())["vectors"]

    def embed(self, text, memory_action=None):
        return self.embed_batch([text], memory_action)[0]


class Peer:
    def __init__(self, folder, llm, spacy_stop_words):
        self.folder, self.llm, self.spacy_stop_words = folder, llm, spacy_stop_words
        self.width = self.bm25 = self.memory = None

    def start(self, request):
        import mem0
        import spacy
        from fastembed import SparseTextEmbedding

        # Without these mem0 quietly falls back to vectors alone, which would be unfair to it.
        stop_words = spacy.load("en_core_web_sm").Defaults.stop_words
        local = {"specific_model_path": self.folder, "stopwords": stop_words} if self.spacy_stop_words else {}
        self.bm25 = SparseTextEmbedding(model_name="Qdrant/bm25", **local)
        self.width = request["width"]
        return {"name": f"mem0 {mem0.__version__}" + (f" with {self.llm}" if self.llm else "")}

    def load(self, request):
        from mem0 import Memory

        folder = tempfile.mkdtemp(dir=self.folder)
        unused = {"provider": "openai", "config": {"api_key": "unused"}}
        self.memory = Memory.from_config({
            "embedder": unused,
            "llm": {"provider": "openai", "config": {"model": self.llm}} if self.llm else unused,
            "vector_store": {"provider": "qdrant", "config": {"path": folder, "embedding_model_dims": self.width}},
            "history_db_path": ":memory:",
        })
        self.memory.embedding_model = BenchEmbedder()
        self.memory.vector_store._bm25_encoder = self.bm25
        for m in request["memories"]:
            text = f"{m['speaker']}: {m['text']}" if m.get("speaker") else m["text"]
            self.memory.add(text, user_id="bench", metadata={"source_id": m["id"]}, infer=bool(self.llm))
        return {}

    def search(self, request):
        found = self.memory.search(request["query"], top_k=request["k"], filters={"user_id": "bench"})
        return {"ids": [hit["metadata"]["source_id"] for hit in found["results"]]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--llm", help="a chat model for mem0's fact extraction")
    parser.add_argument("--spacy-stop-words", action="store_true", help="give BM25 spaCy's stop words instead of downloading Qdrant's")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=folder)
        peer = Peer(folder, args.llm, args.spacy_stop_words)
        operations = {"start": peer.start, "load": peer.load, "search": peer.search}
        while line := sys.stdin.readline():
            try:
                request = json.loads(line)
                send(operations[request["op"]](request))
            except Exception as error:
                send({"error": f"{type(error).__name__}: {error}"})


if __name__ == "__main__":
    main()
