"""mAP@k as a short script on faiss, to time as a whole process: `retrieval_script.py FOLDER K`."""

import sys

import faiss
import numpy as np

folder, k = sys.argv[1], int(sys.argv[2])
query_codes, gallery_codes, query_labels, gallery_labels = (
    np.packbits(np.load(f"{folder}/{name}.npy") > 0, axis=1)
    for name in ("query_codes", "gallery_codes", "query_labels", "gallery_labels")
)
index = faiss.IndexBinaryFlat(8 * gallery_codes.shape[1])
index.use_heap = False
index.add(gallery_codes)
_, found = index.search(query_codes, k)
relevant = np.zeros(found.shape, bool)
for query, gallery in zip(query_labels.T, np.ascontiguousarray(gallery_labels.T), strict=True):
    relevant |= gallery[found] & query[:, None] != 0
hits = np.cumsum(relevant, axis=1, dtype=np.int32)
print(np.mean((hits * relevant) @ (1 / np.arange(1, k + 1)) / np.maximum(hits[:, -1], 1)))
