// The function that follows the bias, in the type of the sums. A NaN stays one.
#pragma once
#include "element.cuh"

// The instruction has 11 good bits, which is as many as a 16-bit result keeps.
INLINE float hyperbolic_tangent(float x) { return sizeof(Element<OUT_TYPE>::type) == 2 ? approximate_tanh(x) : tanhf(x); }
INLINE double hyperbolic_tangent(double x) { return tanh(x); }

// cuBLASLt's GELU is this approximation, not the form with erf.
template <class Real> INLINE Real gelu(Real x) {
    constexpr Real root_of_2_over_pi = 0.7978845608028654, cubic = 0.044715, half = 0.5;
    return half * x * (1 + hyperbolic_tangent(root_of_2_over_pi * (x + cubic * x * x * x)));
}

template <class Real> INLINE Real activate(Real x) {
    if constexpr (GT_ACTIVATION(EPILOGUE) == EPILOGUE_RELU) return x < 0 ? 0 : x;
    else if constexpr (GT_ACTIVATION(EPILOGUE) == EPILOGUE_GELU) return gelu(x);
    else return x;
}
