#define _GNU_SOURCE
#include "find.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/*
 * dl_iterate_phdr holds a lock that fork does not reset. So a fork waits for our walks, and a child, in which another
 * thread of the parent may have left the lock taken, reads the loader's list directly.
 */
static pthread_mutex_t walk_lock = PTHREAD_MUTEX_INITIALIZER;
static int forked;

static void lock_walks(void) { pthread_mutex_lock(&walk_lock); }

static void unlock_walks(void) { pthread_mutex_unlock(&walk_lock); }

static void enter_child(void) {
    forked = 1;
    unlock_walks();
}

__attribute__((constructor)) static void register_fork_handlers(void) { pthread_atfork(lock_walks, unlock_walks, enter_child); }

static void walk(int (*visit)(struct dl_phdr_info *, size_t, void *), void *arg) {
    lock_walks();
    if (!forked) dl_iterate_phdr(visit, arg);
    for (struct link_map *map = forked ? _r_debug.r_map : NULL; map; map = map->l_next)
        visit(&(struct dl_phdr_info){.dlpi_addr = map->l_addr, .dlpi_name = map->l_name}, 0, arg);
    unlock_walks();
}

/* A list has the pointers, and then the paths. Only the pages in use take memory. */
enum { MAX_OBJECTS = 1 << 15, LIST_BYTES = 8 << 20 };

/* Only the path is taken here: dlopen inside the loader's walk can deadlock. */
static int add_path(struct dl_phdr_info *info, size_t size, void *arg) {
    struct gt_objects *objects = arg;
    const char *last = objects->count ? objects->paths[objects->count - 1] : NULL;
    char *copy = last ? strchr(last, 0) + 1 : (char *)(objects->paths + MAX_OBJECTS);
    const size_t room = (char *)objects->paths + LIST_BYTES - copy;
    (void)size;
    if (objects->count == MAX_OBJECTS || strlen(info->dlpi_name) >= room) return 1;
    objects->paths[objects->count++] = strcpy(copy, info->dlpi_name);
    return 0;
}

/* Not from malloc: the holes that hundreds of freed paths leave can make it trim and regrow the program's heap in every step. */
struct gt_objects gt_list_objects(void) {
    void *memory = mmap(NULL, LIST_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    struct gt_objects objects = {.paths = memory == MAP_FAILED ? NULL : memory};
    if (objects.paths) walk(add_path, &objects);
    return objects;
}

void gt_free_objects(struct gt_objects objects) {
    if (objects.paths) munmap(objects.paths, LIST_BYTES);
}

static int add_to_stamp(struct dl_phdr_info *info, size_t size, void *arg) {
    uint64_t *stamp = arg;
    (void)size;
    *stamp = (*stamp + info->dlpi_addr + info->dlpi_adds) * 0x9e3779b97f4a7c15 | 1;
    return 0;
}

uint64_t gt_load_stamp(void) {
    uint64_t stamp = 1;
    walk(add_to_stamp, &stamp);
    return stamp;
}

/* The segment's start is the address to look for. */
static int find_segment(struct dl_phdr_info *info, size_t size, void *arg) {
    struct gt_segment *segment = arg;
    (void)size;
    for (const ElfW(Phdr) *header = info->dlpi_phdr; header < info->dlpi_phdr + info->dlpi_phnum; header++) {
        const uintptr_t start = info->dlpi_addr + header->p_vaddr;
        if (header->p_type != PT_LOAD || segment->start - start >= header->p_memsz) continue;
        *segment = (struct gt_segment){info->dlpi_name, start, header->p_memsz};
        return 1;
    }
    return 0;
}

/* dladdr reads every symbol of the object, which takes milliseconds in MKL. Only a child, whose walk has no segments, uses it. */
struct gt_segment gt_segment_of(const void *address) {
    enum { PAGE = 4096 };
    struct gt_segment segment = {.start = (uintptr_t)address};
    Dl_info info;
    struct link_map *map;
    if (address && !forked) walk(find_segment, &segment);
    if (segment.path) return segment;
    const uintptr_t page = (uintptr_t)address / PAGE * PAGE;
    if (!address || !forked || !dladdr1(address, &info, (void **)&map, RTLD_DL_LINKMAP)) return (struct gt_segment){NULL, page, PAGE};
    /* An object's dynamic section usually lies past all its code. */
    const uintptr_t start = (uintptr_t)info.dli_fbase, dynamic = (uintptr_t)map->l_ld;
    return (struct gt_segment){map->l_name, start, (dynamic > page + PAGE ? dynamic : page + PAGE) - start};
}

const char *gt_object_path(const void *address) { return gt_segment_of(address).path; }

static void *open_loaded(const char *path) { return path ? dlopen(*path ? path : NULL, RTLD_LAZY | RTLD_NOLOAD) : NULL; }

void *gt_object_handle(const void *address) { return open_loaded(gt_object_path(address)); }

void *gt_symbol_from(const char *path, const char *name) {
    void *handle = open_loaded(path);
    if (!handle) return NULL;
    void *address = dlsym(handle, name);
    dlclose(handle);
    return address;
}

int gt_is_ours(const void *routine) {
    const char *path = gt_object_path(routine);
    if (!path) return 0;
    if (path == gt_object_path(&forked) || strstr(path, "/gemmtune-recorder-")) return 1;
    return gt_object_path(gt_symbol_from(path, "gemmtune_gemm")) == path;
}

/* The index of the object that holds an address, or the count where none does. */
static int index_of(struct gt_objects objects, const void *address) {
    const char *path = gt_object_path(address);
    int index = path ? 0 : objects.count;
    while (index < objects.count && strcmp(objects.paths[index], path)) index++;
    return index;
}

/* Looks in an object and its dependencies. A definition before the index `first` would call us again. */
static void *definition_in(const char *path, const char *name, struct gt_objects objects, int first) {
    void *address = gt_symbol_from(path, name);
    return address && index_of(objects, address) >= first && !gt_is_ours(address) ? address : NULL;
}

static void *first_definition(const char *name, struct gt_objects objects, int first) {
    void *address = NULL;
    for (int i = first; !address && i < objects.count; i++) address = definition_in(objects.paths[i], name, objects, first);
    return address;
}

/* Keeps a definition's object loaded past a dlclose. */
static void *pin_and_clean_up(void *address, struct gt_objects objects) {
    gt_object_handle(address);
    gt_free_objects(objects);
    dlerror(); /* The program must not see the errors of our lookups. */
    return address;
}

void *gt_definition(const char *name, const void *caller) {
    const struct gt_objects objects = gt_list_objects();
    const int own_index = index_of(objects, &forked);
    /* Only preloaded and linked objects come before the C library. What is ahead of those has had the call already. */
    const int first = own_index < index_of(objects, (void *)gnu_get_libc_version) ? own_index + 1 : 1;
    /* RTLD_NEXT misses a library that came with a plug-in, as under Python. */
    void *global = dlsym(RTLD_NEXT, name);
    void *private = definition_in(gt_object_path(caller), name, objects, first);
    /* A plug-in was bound to its own library before a later one became global. */
    void *address = index_of(objects, private) < index_of(objects, global) ? private : global;
    return pin_and_clean_up(address ? address : first_definition(name, objects, first), objects);
}

void *gt_definition_behind(const char *name, const void *wrapper) {
    const struct gt_objects objects = gt_list_objects();
    return pin_and_clean_up(first_definition(name, objects, index_of(objects, wrapper) + 1), objects);
}

void *gt_find(struct gt_symbol *symbol) {
    const uint64_t stamp = gt_load_stamp();
    if (stamp == atomic_load(&symbol->absent_at)) return NULL;
    const int program_errno = errno;
    void *address = gt_definition(symbol->name, NULL);
    if (address) atomic_store(&symbol->address, address);
    else atomic_store(&symbol->absent_at, stamp);
    errno = program_errno;
    return address;
}
