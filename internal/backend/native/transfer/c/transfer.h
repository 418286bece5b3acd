/* What transfer.c needs from a GPU's back end. Place 0 is the host, and place i is GPU i - 1. */
#ifndef GT_TRANSFER_H
#define GT_TRANSFER_H

#include <stddef.h>

enum verb { COPY, READ, WRITE };
enum { HOST = 0 };

struct move {
    enum verb verb;
    size_t bytes;
    unsigned fill;
    /* The agent is the place that does the work. A read or a write has one buffer, the source. */
    int from, to, agent;
    char *source, *target;
    void *stream, *events[2];
};

/* These are for moves whose agent is a GPU. On an error they end the process. */
struct gpu_operations {
    /* Memory at a place. On the host it is pinned. */
    char *(*allocate)(const struct move *, int place);
    void (*release)(const struct move *, char *address, int place);
    /* Makes the stream and the events. A read or a write also loads the agent's kernel from a file. */
    void (*prepare)(struct move *, const char *kernel_file);
    /* Copies between the host and a place, and waits for that. */
    void (*upload)(const struct move *, char *address, const char *host);
    void (*download)(const struct move *, char *host, const char *address, int place);
    /* Queues one round. finish waits for all, and gives their seconds by the GPU's clock. */
    void (*start)(const struct move *, int is_first, int is_last);
    double (*finish)(const struct move *);
};

/* A worker for the host alone is linked without it. */
extern const struct gpu_operations gpu __attribute__((weak, visibility("default")));

#endif
