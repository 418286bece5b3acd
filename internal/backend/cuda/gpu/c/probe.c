/*
 * Tells what CUDA this machine has: probe CUBLAS... -- NVRTC...
 * The first name of each list that loads is taken. Each line of the answer is a word and its fields, between tabs.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CALL(library, name, type, ...) ((type (*)())dlsym(library, name))(__VA_ARGS__)

/* Opens the first of the names that has a routine. Where none does, the answer ends with the first one's fault. */
static void *open_first(const char *word, char **names, const char *routine, char **path) {
    char why[1024] = "";
    for (; *names && strcmp(*names, "--"); names++) {
        void *library = dlopen(*names, RTLD_LAZY), *address = library ? dlsym(library, routine) : NULL;
        Dl_info info;
        if (address && dladdr(address, &info)) return *path = realpath(info.dli_fname, NULL), library;
        const char *error = dlerror();
        if (!*why && error) snprintf(why, sizeof why, "%s", error);
    }
    printf("missing\t%s\t%s\n", word, why);
    exit(0);
}

int main(int argc, char **argv) {
    char *path, name[256];
    int version, minor, count = 0;
    void *driver = open_first("driver", (char *[]){"libcuda.so.1", NULL}, "cuLibraryLoadData", &path);
    int status = CALL(driver, "cuInit", int, 0) ?: CALL(driver, "cuDeviceGetCount", int, &count);
    if (status || !count) {
        const char *text = "no CUDA-capable device is detected";
        if (status) CALL(driver, "cuGetErrorString", int, status, &text);
        return printf("missing\tdevice\t%s\n", text ?: "the driver did not start"), 0;
    }
    CALL(driver, "cuDriverGetVersion", int, &version);
    printf("driver\t%s\t%d\n", path, version);
    for (int device = 0; device < count; device++) {
        /* Capability, processors, shared memory a block and a processor, L2, kHz, memory kHz and bits. */
        static const int attributes[] = {75, 76, 16, 97, 81, 38, 13, 36, 37};
        size_t memory;
        CALL(driver, "cuDeviceGetName", int, name, (int)sizeof name, device);
        CALL(driver, "cuDeviceTotalMem_v2", int, &memory, device);
        printf("device\t%s\t%zu", name, memory);
        for (size_t i = 0; i < sizeof attributes / sizeof *attributes; i++) {
            int value = 0;
            CALL(driver, "cuDeviceGetAttribute", int, &value, attributes[i], device);
            printf(" %d", value);
        }
        CALL(driver, "cuDeviceGetPCIBusId", int, name, (int)sizeof name, device);
        printf("\nlinks\t%s\t", name);
        for (int other = 0, reaches = 0; other < count; other++)
            if (other != device && !CALL(driver, "cuDeviceCanAccessPeer", int, &reaches, device, other) && reaches) printf("%d ", other);
        printf("\n");
    }
    void *cublas = open_first("cublas", argv + 1, "cublasGemmEx", &path);
    printf("cublas\t%s\t%zu\n", path, dlsym(cublas, "cublasLtGetVersion") ? CALL(cublas, "cublasLtGetVersion", size_t) : 0);
    while (argc-- > 1 && strcmp(*argv++, "--")) {}
    void *nvrtc = open_first("nvrtc", argv, "nvrtcGetCUBIN", &path);
    CALL(nvrtc, "nvrtcVersion", int, &version, &minor);
    printf("nvrtc\t%s\t%d\n", path, 1000 * version + 10 * minor);
    return 0;
}
