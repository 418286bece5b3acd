"""Computes the coupled-cluster energy of ammonia with PySCF."""

import time

from pyscf import cc, gto, scf

AMMONIA = "N 0 0 0.113; H 0 0.938 -0.263; H 0.812 -0.469 -0.263; H -0.812 -0.469 -0.263"


def main() -> None:
    molecule = gto.M(atom=AMMONIA, basis="aug-cc-pvdz", verbose=0)
    start = time.perf_counter()
    hartree_fock = scf.RHF(molecule).run()
    energy = cc.CCSD(hartree_fock).run().e_tot
    print(f"result {energy:.9f} in {time.perf_counter() - start:.4f} s")


if __name__ == "__main__":
    main()
