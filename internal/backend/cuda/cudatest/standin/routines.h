// The typed routines of the classic interface besides GEMM. They go to the system's OpenBLAS, and take 10 microseconds.
#include <cstdarg>
#include <dlfcn.h>

namespace {
struct Forward { void (*routine)(...); const char *signature; intptr_t words[16]; double scalars[16][2]; };

void forward(void *argument) {
    Forward &f = *(Forward *)argument;
    static const char *const letters[] = {"NTC", "LR", "LU", "NU"};
    const void *p[16] = {};
    for (int i = 0; f.signature[i]; i++) {
        const char *kinds = "tsud", *letter = strchr(kinds, f.signature[i]);
        if (letter) p[i] = letters[letter - kinds] + (int)f.words[i];
        else p[i] = f.signature[i] == 'i' ? &f.words[i] : f.signature[i] == 'p' ? (void *)f.words[i] : f.scalars[i];
    }
    f.routine(p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7], p[8], p[9], p[10], p[11], 1L, 1L, 1L, 1L);
}

// A signature has t, s, u and d for the enumerations, i for an integer, p for a pointer, and x or r for a full or a real scalar.
int call_blas(const char *name, int bytes, const char *signature, Handle *handle, va_list arguments) {
    static void *blas = dlopen("libopenblas.so.0", RTLD_NOW);
    Forward f = {blas ? (void (*)(...))dlsym(blas, name) : nullptr, signature};
    if (!f.routine) return NOT_SUPPORTED;
    for (int i = 0; signature[i]; i++) {
        f.words[i] = va_arg(arguments, intptr_t);
        if (signature[i] == 'x' || signature[i] == 'r') memcpy(f.scalars[i], (void *)f.words[i], signature[i] == 'x' ? bytes : bytes / 2);
    }
    // trmm has an output of its own, and only the use in place is played.
    if (strstr(name, "trmm") && (va_arg(arguments, intptr_t) != f.words[9] || va_arg(arguments, int) != (int)f.words[10])) return NOT_SUPPORTED;
    return standin_queue(handle->stream, forward, &f, sizeof f, 10);
}
} // namespace

#define ROUTINE(X, x, bytes, name, signature)                                       \
    extern "C" int cublas##X##name##_v2(Handle *handle, ...) {                      \
        va_list arguments;                                                          \
        va_start(arguments, handle);                                                \
        int status = call_blas(#x #name "_", bytes, signature, handle, arguments);  \
        return va_end(arguments), status;                                           \
    }
#define COMPLEX(name, signature) ROUTINE(C, c, 8, name, signature) ROUTINE(Z, z, 16, name, signature)
#define EVERY(name, signature) ROUTINE(S, s, 4, name, signature) ROUTINE(D, d, 8, name, signature) COMPLEX(name, signature)

EVERY(gemv, "tiixpipixpi")
EVERY(symm, "suiixpipixpi")
EVERY(symv, "uixpipixpi")
COMPLEX(hemm, "suiixpipixpi")
EVERY(syrk, "utiixpixpi")
EVERY(syr2k, "utiixpipixpi")
COMPLEX(herk, "utiirpirpi")
COMPLEX(her2k, "utiixpipirpi")
EVERY(trmm, "sutdiixpipi")
EVERY(trsm, "sutdiixpipi")
EVERY(trsv, "utdipipi")
