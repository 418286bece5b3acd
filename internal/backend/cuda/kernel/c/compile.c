/* NVRTC as a command, so that kernels build on every core: compile LIBRARY SOURCE OPTION... -o CUBIN */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static void *library;

static int fail(const char *what) {
    fprintf(stderr, "%s\n", what);
    exit(1);
}

/* Every routine that is used here takes up to six words, and returns a status. */
#define NVRTC(name, ...) ((int (*)(void *, ...))(dlsym(library, "nvrtc" #name) ?: (void *)(size_t)fail(dlerror())))(__VA_ARGS__)

int main(int argc, char **argv) {
    if (argc < 5) fail("usage: compile LIBRARY SOURCE OPTION... -o CUBIN");
    if (!(library = dlopen(argv[1], RTLD_NOW))) fail(dlerror());
    char source[256];
    snprintf(source, sizeof source, "#include \"%s\"\n", argv[2]);
    void *program;
    size_t size;
    if (NVRTC(CreateProgram, &program, source, "kernel.cu", 0, NULL, NULL)) fail("NVRTC cannot start a program");
    if (NVRTC(CompileProgram, program, argc - 5, argv + 3)) {
        NVRTC(GetProgramLogSize, program, &size);
        char *log = calloc(1, size + 1);
        NVRTC(GetProgramLog, program, log);
        fail(log);
    }
    if (NVRTC(GetCUBINSize, program, &size)) fail("NVRTC gave no code");
    char *code = malloc(size);
    FILE *out = fopen(argv[argc - 1], "wb");
    if (NVRTC(GetCUBIN, program, code) || !out || fwrite(code, 1, size, out) != size || fclose(out)) {
        perror(argv[argc - 1]);
        return 1;
    }
    return 0;
}
