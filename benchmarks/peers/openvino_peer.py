"""OpenVINO as a peer for `memstone bench encoder`.

    pip install openvino nncf 'tokenizers<1' huggingface_hub
    memstone bench encoder --peer "python benchmarks/peers/openvino_peer.py"

It runs all-MiniLM-L6-v2 in float32, and in int8 after NNCF's post-training quantising
for transformers. The protocol, what is timed and the choice of a batch size are those
of onnx_peer.py.
"""

import contextlib
import functools
import json
import os
import sys
import time
from collections.abc import Callable, Sequence

os.environ["TOKENIZERS_PARALLELISM"] = "false"  # keep to the threads that were asked for
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # send no usage statistics

import nncf
import numpy as np
import openvino as ov
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"
WIDTH = 384

# Quantising fixes the range of each activation from what these texts make of it.
CALIBRATION = [
    "Who has the spare key?",
    "We agreed to meet at the station at half past nine, unless it snows.",
    "The invoice for the 3 new servers was paid late, and the supplier has asked for a deposit next time.",
    "My daughter plays the cello. She practises before school, which the neighbours have so far put up with.",
    (
        "The river rose for two days after the storm. By Sunday the lower road was shut, the market had moved "
        "to the school yard, and people who had not spoken in years were filling sandbags side by side."
    ),
]

tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
tokenizer.no_padding()
tokenizer.enable_truncation(256)
core = ov.Core()
nncf.disable_logging()


def inputs(ids: Sequence[Sequence[int]]) -> dict[str, np.ndarray]:
    tokens = np.zeros((len(ids), max(map(len, ids))), np.int64)
    for row, text in zip(tokens, ids):
        row[: len(text)] = text
    mask = (tokens != 0).astype(np.int64)
    return {"input_ids": tokens, "attention_mask": mask, "token_type_ids": np.zeros_like(tokens)}


@functools.cache
def session(int8: bool, threads: int) -> ov.InferRequest:
    model = core.read_model(hf_hub_download(MODEL, "onnx/model.onnx"))
    if int8:
        samples = nncf.Dataset([inputs([tokenizer.encode(text).ids]) for text in CALIBRATION])
        with contextlib.redirect_stdout(sys.stderr):  # it prints its progress
            model = nncf.quantize(model, samples, model_type=nncf.ModelType.TRANSFORMER, subset_size=len(CALIBRATION))
    settings = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": threads, "ENABLE_CPU_PINNING": False}
    if not int8:
        settings["INFERENCE_PRECISION_HINT"] = "f32"
    return core.compile_model(model, "CPU", settings).create_infer_request()


def embed(request: ov.InferRequest, texts: Sequence[str], batch: int) -> np.ndarray:
    ids = [encoding.ids for encoding in tokenizer.encode_batch(texts)]
    order = sorted(range(len(ids)), key=lambda i: len(ids[i]))
    vectors = np.empty((len(ids), WIDTH), np.float32)
    for first in range(0, len(order), batch):
        rows = order[first : first + batch]
        given = inputs([ids[i] for i in rows])
        states = request.infer(given, share_inputs=True, share_outputs=True)[0]
        vectors[rows] = (given["attention_mask"][:, None].astype(np.float32) @ states)[:, 0]
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def timed(int8: bool, threads: int, texts: Sequence[str], batch: int) -> tuple[float, np.ndarray]:
    request = session(int8, threads)
    clock: Callable[[], float] = time.process_time if threads == 1 and os.name == "posix" else time.perf_counter
    start = clock()
    vectors = embed(request, texts, batch)
    return clock() - start, vectors


@functools.cache
def best_batch(int8: bool, threads: int, texts: tuple[str, ...]) -> int:
    sizes = {min(size, len(texts)) for size in (1, 4, 16)}
    return min(sizes, key=lambda size: min(timed(int8, threads, texts, size)[0] for _ in range(2)))


def main() -> None:
    for line in sys.stdin:
        request = json.loads(line)
        work = request["int8"], request["threads"], tuple(request["texts"])
        runs = [timed(*work, best_batch(*work)) for _ in range(request["repeat"])]
        answer = {
            "name": f"OpenVINO {ov.__version__.split('-')[0]}",
            "seconds": [seconds for seconds, _ in runs],
            "vectors": runs[-1][1].tolist(),
        }
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
