/* The machine that the translated plant runs on. Each instance has one, with memory of its own,
 * so instances share nothing and may run in different threads. */

#if defined(__FAST_MATH__) || defined(_M_FP_FAST)
#error "this FMU needs IEEE arithmetic; compile it without -ffast-math"
#endif

/* A fused multiply-add would change the last bits of the results. */
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("fp-contract=off")
#elif defined(_MSC_VER)
#pragma fp_contract(off)
#define _CRT_SECURE_NO_WARNINGS
#else
#pragma STDC FP_CONTRACT OFF
#endif

#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if defined(FLT_EVAL_METHOD) && FLT_EVAL_METHOD == 2
#error "this FMU needs doubles of 64 bits; on 32-bit x86, compile it with -msse2 -mfpmath=sse"
#endif

#ifdef __GNUC__
#define INLINE static inline __attribute__((always_inline, unused))
#else
#define INLINE static inline
#endif

typedef uint8_t u8;
typedef uint32_t u32;
typedef uint64_t u64;
typedef void (*Function)(void);

enum { STATUS_OK, STATUS_WARNING, STATUS_DISCARD, STATUS_ERROR };

#define PAGE_BYTES 65536UL
#define MOST_PAGES 16384UL
/* A function that calls no other may use so much stack without saying so. */
#define RED_ZONE 256
#define MOST_BUFFERS 8

/* What goes back to the importer after a call. */
typedef enum { NOTHING, BYTES, SIZE, FMU_STATE, EVENT_INFO } Result;

/* A copy of an argument in the machine's memory. */
typedef struct {
    u32 address, capacity, bytes;
    Result result;
    void *original;
} Buffer;

typedef struct {
    u8 *memory;
    u32 pages, reserved_pages;
    u32 stack_pointer, stack_bottom;
    /* The instance's address in that memory. */
    u32 instance;

    Buffer buffers[MOST_BUFFERS];
    int buffers_in_use;

    Function logger;
    void *environment;
    char name[256];
    FILE *file;

    jmp_buf trap;
    bool has_trapped;
    char reason[512];
} Machine;

/* Ends the instance, and goes back to the FMI function that was called. */
static void trap(Machine *m, const char *reason) {
    if (reason) strcpy(m->reason, reason);
    m->has_trapped = true;
    longjmp(m->trap, 1);
}

/* Gives the number of pages before, or all ones. It reserves more than is asked, so that what a step
 * needs is there already. The memory may move. */
static u32 grow_memory(Machine *m, u32 more) {
    const u32 before = m->pages, after = before + more;
    if (more > MOST_PAGES - before) return UINT32_MAX;
    if (after > m->reserved_pages) {
        const u32 reserved = after + after / 2 + 16;
        u8 *const moved = realloc(m->memory, reserved * PAGE_BYTES);
        if (!moved) return UINT32_MAX;
        m->memory = moved;
        m->reserved_pages = reserved;
    }
    memset(m->memory + before * PAGE_BYTES, 0, more * PAGE_BYTES);
    m->pages = after;
    return before;
}

/* Safe Rust checks every other access to memory itself. */
INLINE void move_stack(Machine *m, u32 pointer) {
    if (pointer - m->stack_bottom > STACK_PAGES * PAGE_BYTES) trap(m, "the model's stack has overflowed");
    m->stack_pointer = pointer;
}
