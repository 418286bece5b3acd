/*
 * Checks every element of a result against sums in long double, which share no code with the kernels.
 *
 * A small product is compared element by element. In a large one, each row's elements are added with random signs
 * over groups of columns, which costs a fraction of the product and still shows a single wrong element.
 */
#pragma once

/* The command expect: it sums what the result should be, in about so many terms= where groups allow that. */
void expect(void);
void forget_expected(void);

/* The command check: it answers with the largest error as a share of its bound, and that bound. */
void check(void);
