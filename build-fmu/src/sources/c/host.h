/* What the plant may ask of the world: to log, to read its tables, and to give up. */

#if FMU_FMI_VERSION == 2
typedef void (*Logger)(void *, const char *, int, const char *, const char *, ...);
#else
typedef void (*Logger)(void *, int, const char *, const char *);
#endif

static void log_message(const Machine *m, int status, const char *category, const char *message) {
    if (!m->logger) return;
#if FMU_FMI_VERSION == 2
    ((Logger)m->logger)(m->environment, m->name, status, category, message);
#else
    ((Logger)m->logger)(m->environment, status, category, message);
#endif
}

/* It stands in for the importer's callback, as the last of the plant's function pointers. */
#if FMU_FMI_VERSION == 2
static void host_log(Machine *m, u32 environment, u32 name, u32 status, u32 category, u32 message, u32 more) {
    (void)name, (void)more;
#else
static void host_log(Machine *m, u32 environment, u32 status, u32 category, u32 message) {
#endif
    (void)environment;
    log_message(m, (int)status, (const char *)m->memory + category, (const char *)m->memory + message);
}

static void log_error(const Machine *m, const char *function, const char *reason) {
    char message[2 * sizeof m->reason + 64];
    char *end = message + sprintf(message, "%s: ", function);
    for (; *reason; reason++) {
        /* A single # would start a value reference, and in FMI 2 a single % a conversion. */
        if (*reason == '#' || (*reason == '%' && FMU_FMI_VERSION == 2)) *end++ = *reason;
        *end++ = *reason;
    }
    *end = 0;
    log_message(m, STATUS_ERROR, "logStatusError", message);
}

INLINE void host_panicked(Machine *m, u32 message, u32 length) {
    sprintf(m->reason, "the model panicked: %.*s", length < 400 ? (int)length : 400, (const char *)m->memory + message);
    trap(m, NULL);
}

/* Only a plant with tables uses these three. */
INLINE u32 host_open_file(Machine *m, u32 address) {
    const char *path = (const char *)m->memory + address;
#ifdef _WIN32
    /* A URI has a slash before the drive. */
    if (path[0] == '/' && path[1] && path[2] == ':') path++;
#endif
    m->file = fopen(path, "rb");
    return m->file != NULL;
}

INLINE u32 host_next_byte(Machine *m) {
    const int byte = fgetc(m->file);
    return byte == EOF ? 256u + (ferror(m->file) != 0) : (u32)byte;
}

INLINE void host_close_file(Machine *m) {
    fclose(m->file);
    m->file = NULL;
}
