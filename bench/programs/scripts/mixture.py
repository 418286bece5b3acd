"""Fits a mixture of Gaussians by expectation and maximization, in NumPy. The covariances are syrk, the means gemv."""

import time

import numpy as np

POINTS, FEATURES, COMPONENTS, STEPS = 8000, 24, 6, 120


def main() -> None:
    random = np.random.default_rng(5)
    means = 2 * random.standard_normal((COMPONENTS, FEATURES))
    points = means[random.integers(COMPONENTS, size=POINTS)] + random.standard_normal((POINTS, FEATURES))
    whiteners = np.tile(np.eye(FEATURES), (COMPONENTS, 1, 1))
    scores, work = np.empty((COMPONENTS, POINTS)), np.empty_like(points)
    start = time.perf_counter()
    for _ in range(STEPS):
        for i, (mean, whitener) in enumerate(zip(means, whiteners)):
            np.matmul(points, whitener, out=work)
            shift = mean @ whitener
            distances = np.einsum("ij,ij->i", work, work) - 2 * (work @ shift) + shift @ shift
            scores[i] = np.log(whitener.diagonal()).sum() - distances / 2
        shares = np.exp(scores - scores.max(axis=0))
        shares /= shares.sum(axis=0)
        for i, share in enumerate(shares):
            means[i] = share @ points / share.sum()
            np.multiply(points, np.sqrt(share)[:, None], out=work)
            covariance = work.T @ work / share.sum() - np.outer(means[i], means[i])
            whiteners[i] = np.linalg.cholesky(np.linalg.inv(covariance))
    print(f"result {abs(whiteners).sum():.9g} in {time.perf_counter() - start:.4f} s")


if __name__ == "__main__":
    main()
