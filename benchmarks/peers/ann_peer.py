"""Serves other libraries' vector indexes to `memstone bench ann --peer`.

    pip install numpy hnswlib faiss-cpu usearch scann
    memstone bench ann --peer "python benchmarks/peers/ann_peer.py [NAME...]"

It prints the names of its indexes, and then answers one JSON request a line; see
benchmarks/ann/peer.go. Every graph has M=16 and efConstruction=200. An index of cells
probes ef of them, and rescores each of its `refines` times k candidates in turn. Every
index takes all the queries in one call, and is timed here, so that the pipe costs it
nothing. ScaNN is published for Linux only.
"""

import json
import os
import sys
import tempfile
import time

import numpy as np

M, EF_CONSTRUCTION = 16, 200


class Hnswlib:
    def __init__(self, width, _int8):
        import hnswlib

        self.index = hnswlib.Index(space="ip", dim=width)

    def build(self, base, threads):
        self.index.init_index(len(base), M=M, ef_construction=EF_CONSTRUCTION)
        self.index.add_items(base, num_threads=threads)

    def size(self):
        return self.index.index_file_size()

    def search(self, queries, k, ef):
        self.index.set_ef(ef)
        return self.index.knn_query(queries, k, num_threads=1)[0]


class Faiss:
    def __init__(self, width, int8):
        import faiss

        self.faiss = faiss
        self.index = faiss.index_factory(width, f"HNSW{M},{'SQ8' if int8 else 'Flat'}", faiss.METRIC_INNER_PRODUCT)
        self.index.hnsw.efConstruction = EF_CONSTRUCTION

    def build(self, base, threads):
        self.faiss.omp_set_num_threads(threads)
        self.index.train(base)
        self.index.add(base)

    def size(self):
        return len(self.faiss.serialize_index(self.index))

    def search(self, queries, k, ef):
        self.faiss.omp_set_num_threads(1)
        self.index.hnsw.efSearch = ef
        return self.index.search(queries, k)[1]


class Usearch:
    def __init__(self, width, int8):
        from usearch.index import Index

        # Its int8 codes are not of one length, so they need the cosine.
        metric, dtype = ("cos", "i8") if int8 else ("ip", "f32")
        self.index = Index(ndim=width, metric=metric, dtype=dtype, connectivity=M, expansion_add=EF_CONSTRUCTION)

    def build(self, base, threads):
        self.index.add(np.arange(len(base)), base, threads=threads)

    def size(self):
        return self.index.serialized_length

    def search(self, queries, k, ef):
        self.index.expansion_search = ef
        return self.index.search(queries, k, threads=1).keys.reshape(len(queries), -1)


def cell_count(base):
    return max(1, min(int(3.2 * len(base) ** 0.5), len(base) // 40))


class FaissCells:
    refines = [3, 5, 10, 20]

    def __init__(self, width, _int8):
        import faiss

        self.faiss = faiss
        self.codes = f"PQ{width // 2 if width % 2 == 0 else width}x4fs"

    def build(self, base, threads):
        self.faiss.omp_set_num_threads(threads)
        self.index = self.faiss.index_factory(base.shape[1], f"IVF{cell_count(base)},{self.codes},RFlat")
        self.index.train(base[: 40 * cell_count(base)])
        self.index.add(base)

    def size(self):
        return len(self.faiss.serialize_index(self.index))

    def search(self, queries, k, ef, refine):
        self.faiss.omp_set_num_threads(1)
        self.faiss.extract_index_ivf(self.index).nprobe = ef
        self.index.k_factor = refine
        return self.index.search(queries, k)[1]


class Scann:
    refines = [3, 5, 10, 20]
    tree = {"soar_lambda": 1.5, "overretrieve_factor": 2.0}

    def __init__(self, _width, _int8):
        import scann

        self.scann = scann

    def build(self, base, threads):
        builder = self.scann.scann_ops_pybind.builder(base, 10, "dot_product").set_n_training_threads(threads)
        builder.tree(cell_count(base), 1, len(base), spherical=True, quantize_centroids=True, **self.tree)
        self.index = builder.score_ah(2, anisotropic_quantization_threshold=0.2, training_sample_size=30000).reorder(100).build()

    def size(self):
        with tempfile.TemporaryDirectory() as folder:
            self.index.serialize(folder)
            return sum(entry.stat().st_size for entry in os.scandir(folder))

    def search(self, queries, k, ef, refine):
        return self.index.search_batched(queries, k, refine * k, ef)[0]


INDEXES = {
    "hnswlib": Hnswlib,
    "faiss": Faiss,
    "faiss-int8": Faiss,
    "faiss-ivf": FaissCells,
    "scann": Scann,
    "usearch": Usearch,
    "usearch-int8": Usearch,
}


def read_fvecs(path):
    words = np.fromfile(path, dtype="<i4")
    return np.ascontiguousarray(words.reshape(-1, words[0] + 1)[:, 1:]).view("<f4")


def timed(threads, call, *args):
    """Times one thread by processor time and more by the wall, as the Go side does."""
    clock = time.process_time if threads == 1 and os.name == "posix" else time.perf_counter
    start = clock()
    result = call(*args)
    return result, clock() - start


def serve(names):
    print(json.dumps({"indexes": names}), flush=True)
    built = {}
    for line in sys.stdin:
        request = json.loads(line)
        name, vectors = request["index"], read_fvecs(request["vectors"])
        if request["op"] == "build":
            built[name] = INDEXES[name](vectors.shape[1], name.endswith("-int8"))
            _, seconds = timed(request["threads"], built[name].build, vectors, request["threads"])
            reply = {"bytes": int(built[name].size()), "refines": getattr(built[name], "refines", [])}
        else:
            setting = [request[key] for key in ("k", "ef", "refine") if key in request]
            ids, seconds = timed(1, built[name].search, vectors, *setting)
            reply = {"ids": ids.astype(np.uint32).tolist()}
        print(json.dumps({"seconds": seconds, **reply}), flush=True)


if __name__ == "__main__":
    if unknown := [name for name in sys.argv[1:] if name not in INDEXES]:
        sys.exit(f"unknown index {unknown[0]}; choose from {', '.join(INDEXES)}")
    # Always in this order: faiss crashes if it is loaded after usearch.
    serve([name for name in INDEXES if name in (sys.argv[1:] or INDEXES)])
