"""The reference workloads in other libraries, each in the fastest form found.

Each library's module has `form(workload, data)`, which gives (rows, epoch); epoch() yields every
batch once.

    sparse_rows        sparse rows -> full shuffle -> log1p(values) -> batch(1024), as COO
    sparse_serialized  the same -> serialize_sparse -> shuffle(10000) -> batch(1024) -> deserialize
    padded_tokens      ragged ids -> full shuffle -> add start and end ids -> padded_batch(256)
    clicks_tfrecord    4 files, checksums verified -> shuffle(10000) -> parse 40 features, 26 of
                       them of variable length -> batch(4096)
    clicks_gzip        the same files in gzip
    clicks_csv         40 numeric columns -> batch(4096), in file order
    text_lines         lines -> shuffle(10000) -> split on white space -> vocabulary lookup -> add
                       start and end ids -> padded_batch(256)
    dense_images       uint8 [32, 32, 3] -> full shuffle -> float32(x) / 255 - 0.5 -> batch(256)
"""

import os

CORES = len(os.sched_getaffinity(0))
