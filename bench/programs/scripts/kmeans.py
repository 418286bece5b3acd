"""Projects data with NumPy's BLAS, and clusters it with SciPy's inside scikit-learn's OpenMP regions."""

import time

import numpy as np
from sklearn.cluster import KMeans

SAMPLES, FEATURES, KEPT, CLUSTERS, ROUNDS = 30_000, 400, 48, 24, 12


def main() -> None:
    random = np.random.default_rng(5)
    data = random.standard_normal((SAMPLES, FEATURES))
    start = time.perf_counter()
    inertia = 0.0
    for _ in range(ROUNDS):
        projected = data @ random.standard_normal((FEATURES, KEPT))
        model = KMeans(CLUSTERS, init=projected[:CLUSTERS], n_init=1, max_iter=20, tol=0)
        inertia += model.fit(projected).inertia_
    print(f"result {inertia:.9g} in {time.perf_counter() - start:.4f} s")


if __name__ == "__main__":
    main()
