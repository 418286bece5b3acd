// What the stand-in's driver gives the kernels that its NVRTC builds, and its cuBLAS.
#pragma once

struct Dim { unsigned x, y, z; };

// A background copy lands only when it is waited for, so that a missing wait shows.
struct Copy { char *to; const char *from; int bytes, valid, group; };

struct Meeting { unsigned arrived, round; };

// A tensor map. Sizes count elements, and strides bytes.
struct TensorMap { char *start; long sizes[3], strides[2]; int element_bytes, box_bytes, box_lines, swizzled; };

struct Thread {
    Dim index, block, size, grid;
    unsigned rank, cluster;
    char *shared;
    unsigned shared_bytes;
    // Its warp's place to trade values in.
    double (*trade)[6];
    Copy *copies;
    int copy_count, groups;
    bool waited;
    // Its block's numbered barriers.
    Meeting *meetings;
};

enum Scope { WARP, BLOCK, CLUSTER };

extern "C" {
extern Thread *standin_thread;
void standin_sync(Scope scope);
void standin_meet(Meeting *meeting, unsigned threads);
// Lets the other threads run for as long as a word has some value.
void standin_wait_while(const unsigned *word, unsigned value);
void standin_fault(const char *what);
// Queues work, with a copy of its argument, that takes so many microseconds of the stand-in's own clock.
int standin_queue(void *stream, void (*work)(void *), const void *argument, unsigned long bytes, double microseconds);
}
