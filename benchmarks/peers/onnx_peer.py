"""ONNX Runtime as a peer for `memstone bench encoder`.

    pip install onnxruntime onnx sympy 'tokenizers<1' huggingface_hub
    memstone bench encoder --peer "python benchmarks/peers/onnx_peer.py"

It runs all-MiniLM-L6-v2, in float32 and in ONNX Runtime's dynamic int8 mode.
Each line of stdin is {"texts", "int8", "threads", "repeat"}, and each answer is
{"name", "seconds": [one for each repeat], "vectors"}. As on memstone's side,
the time includes tokenizing and pooling. Texts are sorted by length to spare
padding, and the batch size is whichever proves fastest for them.
"""
import functools
import json
import os
import sys
import tempfile
import time

os.environ["TOKENIZERS_PARALLELISM"] = "false"  # keep to the threads that were asked for
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime as ort
from huggingface_hub import hf_hub_download
from onnx import TensorProto
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"

tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
tokenizer.no_padding()
tokenizer.enable_truncation(256)


@functools.cache
def weights(int8):
    path = hf_hub_download(MODEL, "onnx/model.onnx")
    with tempfile.TemporaryDirectory() as folder:
        if int8:
            # Fusing attention first makes it a fifth faster. Seven-bit weights
            # cost no time, and without them its AVX2 sums saturate.
            fused = optimize_model(os.path.realpath(path), "bert", num_heads=12, hidden_size=384, opt_level=0)
            source, path = os.path.join(folder, "fused.onnx"), os.path.join(folder, "int8.onnx")
            fused.save_model_to_file(source)
            extra = dict(DefaultTensorType=TensorProto.FLOAT)
            quantize_dynamic(source, path, per_channel=True, reduce_range=True, extra_options=extra)
        with open(path, "rb") as file:
            return file.read()


@functools.cache
def session(int8, threads):
    options = ort.SessionOptions()
    options.intra_op_num_threads = threads
    return ort.InferenceSession(weights(int8), options, providers=["CPUExecutionProvider"])


def embed(model, texts, batch):
    ids = [e.ids for e in tokenizer.encode_batch(texts)]
    order = sorted(range(len(ids)), key=lambda i: len(ids[i]))
    vectors = np.empty((len(ids), 384), np.float32)
    for first in range(0, len(order), batch):
        rows = order[first : first + batch]
        tokens = np.zeros((len(rows), len(ids[rows[-1]])), np.int64)
        for row, i in zip(tokens, rows):
            row[: len(ids[i])] = ids[i]
        mask = (tokens != 0).astype(np.int64)
        states = model.run(None, dict(input_ids=tokens, attention_mask=mask, token_type_ids=np.zeros_like(tokens)))[0]
        vectors[rows] = (mask[:, None].astype(np.float32) @ states)[:, 0]
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def timed(model, *args):
    threads = model.get_session_options().intra_op_num_threads
    clock = time.process_time if threads == 1 and os.name == "posix" else time.perf_counter
    start = clock()
    vectors = embed(model, *args)
    return clock() - start, vectors


@functools.cache
def best_batch(model, texts):
    sizes = {min(size, len(texts)) for size in (1, 4, 16)}
    return min(sizes, key=lambda size: min(timed(model, list(texts), size)[0] for _ in range(2)))


for line in sys.stdin:
    request = json.loads(line)
    model, texts = session(request["int8"], request["threads"]), request["texts"]
    runs = [timed(model, texts, best_batch(model, tuple(texts))) for _ in range(request["repeat"])]
    answer = dict(name=f"ONNX Runtime {ort.__version__}", seconds=[run[0] for run in runs], vectors=runs[-1][1].tolist())
    print(json.dumps(answer), flush=True)
