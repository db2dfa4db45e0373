"""Writes golden.json: what the reference libraries make of a few texts.

Needs sentence-transformers. Run from embed/local:

    python testdata/golden.py
"""
import base64
import json

import numpy as np
import torch
from sentence_transformers import CrossEncoder, SentenceTransformer

EMBEDDERS = {
    "ibm-granite/granite-embedding-107m-multilingual": "",
    "sentence-transformers/all-MiniLM-L6-v2": "",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "",
    "intfloat/e5-small-v2": "passage: ",
}
RERANKERS = ["cross-encoder/mmarco-mMiniLMv2-L12-H384-v1", "cross-encoder/ms-marco-MiniLM-L6-v2"]
QUERY = "Where did I move?"
TEXTS = [
    "No.",
    "I moved to Tbilisi last spring, and I don't miss the winters.",
    "Прошлой весной я переехал в Тбилиси; ёлку наряжать не стал.",
    'func main() {\n\tfmt.Println("héllo", x[i]+1e-3) // TODO\r\n}',
    "🎉 Party 👩‍👩‍👧 in 東京 at ½ past ６",
    "  a<s>tag</s>, a [SEP], a<pad> and a <mask> \n",
    " ".join(f"Day {n}: шёл дождь and we walked {n * n} steps." for n in range(50)),
]


def halves(vector):
    return base64.b64encode(np.asarray(vector, "<f2").tobytes()).decode()


def main():
    precise = dict(device="cpu", model_kwargs=dict(dtype=torch.float32))
    golden = dict(query=QUERY, texts=TEXTS, vectors={}, scores={})
    for name, prefix in EMBEDDERS.items():
        model = SentenceTransformer(name, **precise)
        golden["vectors"][name] = [halves(model.encode(prefix + text, normalize_embeddings=True)) for text in TEXTS]
    for name in RERANKERS:
        scores = CrossEncoder(name, **precise).predict([(QUERY, text) for text in TEXTS], batch_size=1)
        golden["scores"][name] = [round(float(score), 4) for score in scores]
    with open("testdata/golden.json", "w", encoding="utf-8") as out:
        json.dump(golden, out, ensure_ascii=False, indent=1)


main()
