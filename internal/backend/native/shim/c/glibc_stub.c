/*
 * Stands for libdl.so.2 or libpthread.so.0 of an old glibc while the library is linked; it is never loaded.
 *
 * glibc 2.32 and 2.34 moved these routines into libc and gave them new versions, which an older glibc lacks. Every glibc
 * still has the first version. An old loader also insists on the file that held it, so naming the version is not enough.
 */
#ifdef __aarch64__
#define FIRST_VERSION "GLIBC_2.17"
#define DLADDR1_VERSION FIRST_VERSION
#else
#define FIRST_VERSION "GLIBC_2.2.5"
#define DLADDR1_VERSION "GLIBC_2.3.3"
#endif

#define VERSIONED(name, version) \
    void stub_##name(void) {}    \
    __asm__(".symver stub_" #name ", " #name "@@" version);
#define ROUTINE(name) VERSIONED(name, FIRST_VERSION)

#ifdef LIBDL
ROUTINE(dlopen)
ROUTINE(dlclose)
ROUTINE(dlsym)
ROUTINE(dlerror)
ROUTINE(dladdr)
VERSIONED(dladdr1, DLADDR1_VERSION)
#else
ROUTINE(pthread_create)
ROUTINE(pthread_detach)
ROUTINE(pthread_once)
ROUTINE(pthread_key_create)
ROUTINE(pthread_setspecific)
ROUTINE(pthread_mutex_trylock)
ROUTINE(pthread_sigmask)
ROUTINE(pthread_getattr_np)
ROUTINE(pthread_attr_getstack)
#endif
