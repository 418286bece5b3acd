// Stands in for NVRTC: the code that it gives is a length and a shared library for this CPU.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <unistd.h>

static std::string source, code, messages;

static std::string read_all(FILE *file) {
    std::string text;
    for (int c; (c = getc(file)) != EOF;) text += c;
    return text;
}

extern "C" {
int nvrtcVersion(int *major, int *minor) { return *major = 13, *minor = 0; }
int nvrtcCreateProgram(void **, const char *text) { return source = text, 0; }
int nvrtcGetProgramLogSize(void *, size_t *size) { return *size = messages.size() + 1, 0; }
int nvrtcGetProgramLog(void *, char *log) { return strcpy(log, messages.c_str()), 0; }
int nvrtcGetCUBINSize(void *, size_t *size) { return *size = code.size(), 0; }
int nvrtcGetCUBIN(void *, char *out) { return memcpy(out, code.data(), code.size()), 0; }

int nvrtcCompileProgram(void *, int count, const char **options) {
    char output[] = "/tmp/standin-XXXXXX";
    close(mkstemp(output));
    std::string command = "c++ -std=c++17 -Og -w -fPIC -shared -nostdlib -fno-strict-aliasing -ffp-contract=off -fno-gnu-unique -fno-exceptions"
                          " -fsanitize=alignment -fsanitize-undefined-trap-on-error -include '" DEVICE_HEADER "' -o " + std::string(output);
    for (int i = 0; i < count; i++)
        if (options[i][1] == 'D' || options[i][1] == 'I') command += " '" + std::string(options[i]) + "'";
    source += source.find("gemm.cu") + 1 || source.find("wgmma.cu") + 1 ? "RUNNER(gemmtune_kernel)" : source.find("pad.cu") + 1 ? "RUNNER(gemmtune_pad)"
        : source.find("stream.cu") + 1 ? "RUNNER(gemmtune_stream)"
        : "RUNNER(gemmtune_fill) RUNNER(gemmtune_addend) RUNNER(gemmtune_product) RUNNER(gemmtune_exact_product) RUNNER(gemmtune_compare) RUNNER(gemmtune_scan)"
          " RUNNER(gemmtune_norm)";
    FILE *compiler = popen(("echo '" + source + "' | " + command + " -x c++ - -lgcc 2>&1").c_str(), "r");
    messages = read_all(compiler);
    int status = pclose(compiler);
    if (!status) code = read_all(fopen(output, "rb"));
    uint64_t size = code.size();
    code.insert(0, (char *)&size, sizeof size);
    unlink(output);
    return status ? 6 : 0;
}
}
