/* Runs a mission on any platform, and prints the bits of every output.
 * Compile it with -DHEADER='"rdd2.h"' -DPLANT=RDD2.
 *
 *   mission LIBRARY SCALE save STATE     runs 2000 steps, and saves the state after 1000
 *   mission LIBRARY SCALE resume STATE   runs the second 1000 from that state */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef _WIN32
#include <windows.h>
#define dlopen(path, flags) LoadLibraryA(path)
#define dlsym GetProcAddress
#else
#include <dlfcn.h>
#endif
#include HEADER

#define JOIN(a, b) a##_##b
#define EXPAND(a, b) JOIN(a, b)
#define OF(name) EXPAND(PLANT, name)
#define CALL(result, name, types, ...) ((result(*) types)(void *)dlsym(library, name))(__VA_ARGS__)
#define CHECK(name, types, ...) if (CALL(int, name, types, __VA_ARGS__)) return fprintf(stderr, name " failed\n"), 1

int main(int argc, char **argv) {
    void *library = argc == 5 ? dlopen(argv[1], RTLD_NOW) : NULL, *state = NULL;
    if (!library) return fprintf(stderr, "can't load the library\n"), 1;
    void *plant = CALL(void *, "fmi3InstantiateCoSimulation",
                       (char *, char *, char *, bool, bool, bool, bool, void *, size_t, void *, void *, void *),
                       "mission", OF(INSTANTIATION_TOKEN), NULL, 0, 0, 0, 0, NULL, 0, NULL, NULL, NULL);
    const bool resumes = !strcmp(argv[3], "resume");
    FILE *file = fopen(argv[4], resumes ? "rb" : "wb");
    static unsigned char bytes[1 << 16];
    size_t size = 0;
    if (resumes) {
        size = fread(bytes, 1, sizeof bytes, file);
        CHECK("fmi3DeserializeFMUState", (void *, void *, size_t, void **), plant, bytes, size, &state);
        CHECK("fmi3SetFMUState", (void *, void *), plant, state);
    } else {
#ifdef RDD2_VR_enableRotorVibration
        CHECK("fmi3SetBoolean", (void *, uint32_t *, size_t, bool *, size_t), plant, &(uint32_t){RDD2_VR_enableRotorVibration}, 1, &(bool){true}, 1);
#endif
        CHECK("fmi3EnterInitializationMode", (void *, bool, double, double, bool, double), plant, 0, 0, 0, 0, 0);
        CHECK("fmi3ExitInitializationMode", (void *), plant);
    }

    const uint32_t inputs[] = OF(INPUT_REFERENCES), outputs[] = OF(OUTPUT_REFERENCES);
    for (int k = resumes ? 1000 : 0; k < 2000; k++) {
        if (k == 1000 && !resumes) {
            CHECK("fmi3GetFMUState", (void *, void **), plant, &state);
            CHECK("fmi3SerializedFMUStateSize", (void *, void *, size_t *), plant, state, &size);
            CHECK("fmi3SerializeFMUState", (void *, void *, void *, size_t), plant, state, bytes, size);
            fwrite(bytes, 1, size, file);
        }
        /* Whole numbers and powers of two, so that this program rounds nothing itself. */
        double in[OF(INPUT_VALUE_COUNT)], reached;
        uint64_t out[OF(OUTPUT_VALUE_COUNT)];
        bool flag;
        for (int i = 0; i < OF(INPUT_VALUE_COUNT); i++)
            in[i] = (i ? 1 : atoi(argv[2])) * (k % 800 < 150 ? 740 + (k * 7 + i * 3) % 11 : k % 800 < 400 ? 640 + i : 0) / 1024.0;
        CHECK("fmi3SetFloat64", (void *, const void *, size_t, void *, size_t), plant, inputs, OF(INPUT_REFERENCE_COUNT), in, OF(INPUT_VALUE_COUNT));
        CHECK("fmi3DoStep", (void *, double, double, bool, bool *, bool *, bool *, double *), plant, k / 128.0, 1 / 128.0, 1, &flag, &flag, &flag, &reached);
        CHECK("fmi3GetFloat64", (void *, const void *, size_t, void *, size_t), plant, outputs, OF(OUTPUT_REFERENCE_COUNT), out, OF(OUTPUT_VALUE_COUNT));
        for (int i = 0; i < OF(OUTPUT_VALUE_COUNT); i++) printf("%llx ", (unsigned long long)out[i]);
        printf("\n");
    }
    return fclose(file);
}
