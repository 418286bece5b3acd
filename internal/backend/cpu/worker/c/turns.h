/*
 * Keeps this worker's threads off the cores while another library's worker has its turn.
 *
 * A BLAS spins for tens of milliseconds after a call. Its threads are held in a signal handler meanwhile, which works
 * for any BLAS and changes none of its settings. Our own threads block the signal and soon sleep by themselves.
 */
#pragma once

/* Returns once no other thread runs. */
void hold_threads(void);
void release_threads(void);
