/* What the importers of FMI 2 and FMI 3 share: calls by name with the official headers' types, in
 * cycles of load, run and unload. Compile one with -DHEADER='"rdd2.h"' -DPLANT=RDD2, with -DEXCHANGE=1
 * for Model Exchange, and give it the library and the number of cycles. */
#include <assert.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include HEADER

#define JOIN(a, b) a##_##b
#define EXPAND(a, b) JOIN(a, b)
#define OF(name) EXPAND(PLANT, name)
#define WORKS(name, ...) assert(CALL(name, fmu, ##__VA_ARGS__) == 0)
#define FAILS(name, ...) do { \
        const int before = errors; \
        assert(CALL(name, fmu, ##__VA_ARGS__) == 3 && errors == before + 1); \
        RESTORE(state); \
    } while (0)

static void *library;
static int errors;
static bool lists_calls = true;
static const unsigned inputs[] = OF(INPUT_REFERENCES), outputs[] = OF(OUTPUT_REFERENCES);

static void *symbol(const char *name) {
    if (lists_calls) puts(name);
    void *found = dlsym(library, name);
    assert(found);
    return found;
}

static void run(void);

int main(int argc, char **argv) {
    assert(argc == 3);
    for (int cycle = 0; cycle < atoi(argv[2]); cycle++, lists_calls = false) {
        assert((library = dlopen(argv[1], RTLD_NOW)));
        run();
        assert(!dlclose(library) && !dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD));
    }
    return 0;
}
