"""Finds the leading singular values of a tall matrix by subspace iteration, in NumPy."""

import time

import numpy as np

ROWS, COLUMNS, BLOCK, STEPS = 6000, 500, 8, 300


def main() -> None:
    random = np.random.default_rng(7)
    data = random.standard_normal((ROWS, COLUMNS)) / np.arange(1, COLUMNS + 1)
    basis = random.standard_normal((COLUMNS, BLOCK))
    start = time.perf_counter()
    for _ in range(STEPS):
        basis, triangle = np.linalg.qr(data.T @ (data @ basis))
    print(f"result {np.sqrt(abs(triangle.diagonal())).sum():.9g} in {time.perf_counter() - start:.4f} s")


if __name__ == "__main__":
    main()
