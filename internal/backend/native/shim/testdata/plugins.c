/*
 * Two plug-ins that each bring a BLAS with the plain names, one with 32-bit integers and one with 64-bit ones.
 * -DBLAS -DINT=TYPE builds such a BLAS, -DINT=TYPE its plug-in, and neither the program that loads the plug-ins named.
 */
#include <dlfcn.h>
#include <stdio.h>

typedef const void *in;

#if defined BLAS
void sgemm_(in ta, in tb, const INT *m, const INT *n, const INT *k) { printf("%d bits got k=%lld, ", 8 * (int)sizeof *k, (long long)*k); }
#elif defined INT
void sgemm_(in, in, in, in, in, in, in, in, in, in, in, void *, in);

/* With 64 bits, the low half of k is that of the entry. With 32, what follows k in memory is not part of it. */
int multiply(void) {
    const INT m = 256, n = 160, k[2] = {sizeof(INT) == 8 ? 144 + (1ll << 32) : 7, 1};
    sgemm_("N", "T", &m, &n, k, &(float){1}, NULL, &m, NULL, &n, &(float){0}, NULL, &m);
    return 0;
}
#else
int main(int argc, char **argv) {
    void *plugins[argc];
    for (int i = 1; i < argc; i++) plugins[i] = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
    for (int round = 0; round < 2; round++)
        for (int i = 1; i < argc; i++) ((int (*)(void))dlsym(plugins[i], "multiply"))();
    dlclose(plugins[1]);
    if (dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD)) printf("a plug-in cannot be unloaded");
    return 0;
}
#endif
