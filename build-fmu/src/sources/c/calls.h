/* Passes a call on to the plant: arguments are copied into its memory, and results back. The plant
 * checks them all, as it does in a library. */

#define PASTE(prefix, name) prefix##name
#define PREFIXED(prefix, name) PASTE(prefix, name)

#if !defined(FMU_EXPORT) && (defined(_WIN32) || defined(__CYGWIN__))
#define FMU_EXPORT __declspec(dllexport)
#elif !defined(FMU_EXPORT) && defined(__GNUC__)
#define FMU_EXPORT __attribute__((visibility("default")))
#elif !defined(FMU_EXPORT)
#define FMU_EXPORT
#endif

/* The plant takes a count of this many to be garbage. */
#define MOST_VALUES 16777216UL

static u32 take_buffer(Machine *m, size_t bytes, Result result, void *original) {
    Buffer *const buffer = &m->buffers[m->buffers_in_use++];
    if (bytes >= buffer->capacity) {
        const u32 capacity = (u32)(bytes + bytes / 2 + 512);
        buffer->address = plant_fmuReplaceBuffer(m, buffer->address, buffer->capacity, capacity);
        buffer->capacity = capacity;
    }
    buffer->bytes = (u32)bytes;
    buffer->result = result;
    buffer->original = original;
    return buffer->address;
}

/* What can't be used becomes NULL, which the plant refuses. */
static u32 copy_in(Machine *m, const void *values, size_t count, size_t size, void *changed) {
    if (!values || count >= MOST_VALUES) return 0;
    const u32 address = take_buffer(m, count * size, changed ? BYTES : NOTHING, changed);
    memcpy(m->memory + address, values, count * size);
    return address;
}

static u32 room_for(Machine *m, void *values, size_t count, size_t size, Result result) {
    return values && count < MOST_VALUES ? take_buffer(m, count * size, result, values) : 0;
}

static u32 copy_text(Machine *m, const char *text) {
    return text ? copy_in(m, text, strlen(text) + 1, 1, NULL) : 0;
}

static u32 copy_texts(Machine *m, const char *const *texts, size_t count) {
    if (!texts || count >= MOST_VALUES) return 0;
    size_t bytes = 4 * count;
    for (size_t index = 0; index < count && bytes < MOST_VALUES; index++) bytes += texts[index] ? strlen(texts[index]) + 1 : 0;
    if (bytes >= MOST_VALUES) return 0;
    const u32 list = take_buffer(m, bytes, NOTHING, NULL);
    u32 next = list + 4 * (u32)count;
    for (size_t index = 0; index < count; index++) {
        I32Store(m->memory + list + 4 * index, texts[index] ? next : 0);
        if (texts[index]) next += (u32)strlen(strcpy((char *)m->memory + next, texts[index])) + 1;
    }
    return list;
}

/* Every machine numbers its FMU states alike, with odd numbers. This tells them apart, and undoes itself. */
static u32 scrambled(const Machine *m, u32 state) {
    return state ? state ^ (u32)((u64)(uintptr_t)m * 0x9e3779b97f4a7c15u >> 32) << 1 : 0;
}

static u32 copy_state(Machine *m, void **state) {
    const u32 address = room_for(m, state, 1, 4, FMU_STATE);
    if (address) I32Store(m->memory + address, scrambled(m, (u32)(uintptr_t)*state));
    return address;
}

/* fmi2EventInfo, whose padding differs between platforms. */
typedef struct {
    int flags[5];
    double next_time;
} EventInfo;

static int copy_out(Machine *m, u32 status) {
    for (int index = 0; index < m->buffers_in_use && status <= STATUS_WARNING; index++) {
        void *const original = m->buffers[index].original;
        const u8 *const copy = m->memory + m->buffers[index].address;
        switch (m->buffers[index].result) {
        case NOTHING: break;
        case BYTES: memcpy(original, copy, m->buffers[index].bytes); break;
        case SIZE: *(size_t *)original = I32Load(copy); break;
        case FMU_STATE: *(void **)original = (void *)(uintptr_t)scrambled(m, I32Load(copy)); break;
        case EVENT_INFO:
            memcpy(((EventInfo *)original)->flags, copy, 20);
            ((EventInfo *)original)->next_time = F64Load(copy + 24);
        }
    }
    return (int)status;
}

#define SELF m, m->instance
#define COUNT(count) ((count) < MOST_VALUES ? (u32)(count) : (u32)MOST_VALUES)
#define IN(values, count) copy_in(m, values, count, sizeof *values, NULL)
#define IN_OUT(values, count) copy_in(m, values, count, sizeof *values, values)
#define OUT(values, count) room_for(m, values, count, sizeof *values, BYTES)
#define OUT_SIZE(size) room_for(m, size, 1, 4, SIZE)
#define STATE(state) scrambled(m, (u32)(uintptr_t)(state))

/* Defines an FMI function from its parameters and the arguments for the plant's function of that name. */
#define FORWARD(name, parameters, arguments) \
    FMU_EXPORT int PREFIXED(FMU_PREFIX, name) parameters { \
        Machine *const m = instance; \
        if (!m) return STATUS_ERROR; \
        if (!m->has_trapped) { \
            m->buffers_in_use = 0; \
            if (setjmp(m->trap) == 0) return copy_out(m, plant_##name arguments); \
        } \
        log_error(m, #name, m->reason); \
        return STATUS_ERROR; \
    }

static void free_machine(Machine *m) {
    if (!m) return;
    if (m->file) fclose(m->file);
    free(m->memory);
    free(m);
}

static Machine *new_machine(const char *function, const char *name, Function logger, void *environment) {
    static const Machine empty;
    const u32 one = 1;
    Machine first = empty, *const m = *(const u8 *)&one ? malloc(sizeof *m) : NULL;
    first.logger = logger;
    first.environment = environment;
    sprintf(first.name, "%.255s", name ? name : "");
    if (!m || grow_memory(&first, DATA_PAGES + STACK_PAGES + 1) != 0) {
        log_error(&first, function, *(const u8 *)&one ? "out of memory" : "this FMU needs a little-endian processor");
        free(m);
        return NULL;
    }
    first.stack_bottom = DATA_PAGES * PAGE_BYTES + RED_ZONE;
    first.stack_pointer = first.stack_bottom + STACK_PAGES * PAGE_BYTES;
    load_data(first.memory);
    *m = first;
    return m;
}

/* The body of a function that instantiates. */
#define INSTANTIATE(function, logger, environment, arguments) \
    Machine *const m = new_machine(#function, name, (Function)(logger), environment); \
    if (!m) return NULL; \
    if (setjmp(m->trap) == 0) { \
        plant___wasm_call_ctors(m); \
        m->instance = plant_##function arguments; \
        if (m->instance) return m; \
    } else { \
        log_error(m, #function, m->reason); \
    } \
    free_machine(m); \
    return NULL;

/* The functions whose parameters recur. Those that are unused are for features that the FMU lacks. */
#define PLAIN(name) FORWARD(name, (void *instance), (SELF))
#define GET_VECTOR(name) FORWARD(name, (void *instance, double *values, size_t count), (SELF, OUT(values, count), COUNT(count)))
#define SET_VECTOR(name) FORWARD(name, (void *instance, const double *values, size_t count), (SELF, IN(values, count), COUNT(count)))
#define SET_TIME(name) FORWARD(name, (void *instance, double time), (SELF, time))
#define REFERENCES void *instance, const u32 *references, size_t count
#define COPIED_REFERENCES SELF, IN(references, count), COUNT(count)
#define UNUSED_1(name) FORWARD(name, (REFERENCES, void *a), (SELF, 0, COUNT(count), 0))
#define UNUSED_2(name, Last) FORWARD(name, (REFERENCES, void *a, Last b), (SELF, 0, COUNT(count), 0, 0))
#define UNUSED_3(name, Last) FORWARD(name, (REFERENCES, void *a, void *b, Last c), (SELF, 0, COUNT(count), 0, 0, 0))

#define SET_DEBUG_LOGGING(name, Boolean) \
    FORWARD(name, (void *instance, Boolean on, size_t count, const char *const *categories), \
            (SELF, on, COUNT(count), copy_texts(m, categories, count)))
#define COMPLETED_INTEGRATOR_STEP(name, Boolean) \
    FORWARD(name, (void *instance, Boolean no_earlier_state, Boolean *enter_event_mode, Boolean *terminate), \
            (SELF, no_earlier_state, OUT(enter_event_mode, 1), OUT(terminate, 1)))
#define FMU_STATES(get, set, release, measure, serialize, deserialize) \
    FORWARD(get, (void *instance, void **state), (SELF, copy_state(m, state))) \
    FORWARD(set, (void *instance, void *state), (SELF, STATE(state))) \
    FORWARD(release, (void *instance, void **state), (SELF, copy_state(m, state))) \
    FORWARD(measure, (void *instance, void *state, size_t *size), (SELF, STATE(state), OUT_SIZE(size))) \
    FORWARD(serialize, (void *instance, void *state, u8 *bytes, size_t size), \
            (SELF, STATE(state), IN_OUT(bytes, size), COUNT(size))) \
    FORWARD(deserialize, (void *instance, const u8 *bytes, size_t size, void **state), \
            (SELF, IN(bytes, size), COUNT(size), room_for(m, state, 1, 4, FMU_STATE)))
