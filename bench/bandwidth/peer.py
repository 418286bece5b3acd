"""Prints the GB/s of one transfer, made by numpy on every core or by PyTorch: peer.py OPERATION MEGABYTES."""

import os
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor


def on_host(operation: str, size: int) -> Callable[[], object]:
    import numpy as np

    threads = len(os.sched_getaffinity(0))
    pool = ThreadPoolExecutor(threads)
    parts = [(np.ones(size // 8 // threads), np.ones(size // 8 // threads)) for _ in range(threads)]
    work = {"host-copy": lambda p: np.copyto(p[1], p[0]), "host-read": lambda p: p[0].max(), "host-write": lambda p: p[0].fill(2)}
    return lambda: list(pool.map(work[operation], parts))


def on_gpu(operation: str, size: int) -> Callable[[], object]:
    import torch

    a, b = torch.rand(2, size // 4, device="cuda")
    host = torch.rand(size // 4).pin_memory()
    work = {
        "gpu-copy": lambda: b.copy_(a),
        "gpu-read": a.sum,
        "gpu-write": lambda: a.fill_(1.5),
        "upload": lambda: a.copy_(host, non_blocking=True),
        "download": lambda: host.copy_(a, non_blocking=True),
    }[operation]
    return lambda: ([work() for _ in range(ROUNDS)], torch.cuda.synchronize())


ROUNDS = 8


def main() -> None:
    operation, size = sys.argv[1], int(sys.argv[2]) << 20
    step, rounds = (on_host(operation, size), 1) if operation.startswith("host") else (on_gpu(operation, size), ROUNDS)
    samples = []
    for _ in range(11):
        start = time.perf_counter()
        step()
        samples.append(time.perf_counter() - start)
    print(size * rounds / statistics.median(samples[2:]) / 1e9)


if __name__ == "__main__":
    main()
