"""Steers adaptive beams over blocks of samples from an antenna array, in NumPy. The products are complex."""

import time

import numpy as np

ANTENNAS, BEAMS, SAMPLES, BLOCKS = 12, 4, 4000, 4000


def main() -> None:
    random = np.random.default_rng(3)
    signal = random.standard_normal((SAMPLES + BLOCKS, ANTENNAS)) + 1j * random.standard_normal((SAMPLES + BLOCKS, ANTENNAS))
    conjugate = signal.conj()
    steering = np.exp(1j * np.pi * np.outer(np.arange(ANTENNAS), np.linspace(-0.5, 0.5, BEAMS)))
    peak = 0.0
    start = time.perf_counter()
    for first in range(BLOCKS):
        block = slice(first, first + SAMPLES)
        weights = np.linalg.solve(conjugate[block].T @ signal[block], steering)
        peak += abs((signal[block] @ weights)[::500]).max()
    print(f"result {peak:.9g} in {time.perf_counter() - start:.4f} s")


if __name__ == "__main__":
    main()
