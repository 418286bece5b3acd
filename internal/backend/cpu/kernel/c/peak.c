/* Multiply-adds and nothing else, to find the most that a core can do. The generator gives NAME and CHAINS. */
#include "vector.h"

/* Returns the number of floating-point operations. */
double NAME(int64_t rounds) {
    static volatile real factor = 0.999f, sink;
    const vec x = splat(factor);
    vec acc[CHAINS];
    UNROLLED for (int i = 0; i < CHAINS; i++) acc[i] = splat(factor + i);
    for (int64_t r = 0; r < rounds; r++)
        UNROLLED for (int i = 0; i < CHAINS; i++) acc[i] = acc[i] * x + x;
    UNROLLED for (int i = 1; i < CHAINS; i++) acc[0] += acc[i];
    for (int i = 0; i < LANES; i++) sink = sink + acc[0][i];
    return 2.0 * CHAINS * LANES * rounds;
}
