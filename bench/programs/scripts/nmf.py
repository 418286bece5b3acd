"""Factors a matrix with scikit-learn's NMF: skinny products in turns with threaded calls that stay in the BLAS."""

import time

import numpy as np
from sklearn.decomposition import NMF

ROWS, COLUMNS, RANK, RESTARTS = 4000, 1500, 12, 9


def main() -> None:
    data = np.random.default_rng(3).random((ROWS, COLUMNS))
    start = time.perf_counter()
    errors = []
    for seed in range(RESTARTS):
        model = NMF(n_components=RANK, solver="mu", init="random", random_state=seed, max_iter=30, tol=0)
        errors.append(model.fit(data).reconstruction_err_)
    print(f"result {min(errors):.9g} in {time.perf_counter() - start:.4f} s")


if __name__ == "__main__":
    main()
