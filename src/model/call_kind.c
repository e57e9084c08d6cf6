#include "model/call_kind.h"

/* The first that fits wins. */
static const struct {
    const char *verb;
    ptm_call_kind kind;
} verbs[] = {
    {"LaunchHostFunc", PTM_CALL_OTHER},
    {"Launch", PTM_CALL_LAUNCH},
    {"GraphLaunch", PTM_CALL_LAUNCH},
    {"ModuleLaunch", PTM_CALL_LAUNCH},
    {"ExtLaunch", PTM_CALL_LAUNCH},
    {"ExtModuleLaunch", PTM_CALL_LAUNCH},
    {"Memcpy", PTM_CALL_COPY},
    {"Memset", PTM_CALL_FILL},
    {"DeviceSynchronize", PTM_CALL_SYNC},
    {"ThreadSynchronize", PTM_CALL_SYNC},
    {"CtxSynchronize", PTM_CALL_SYNC},
    {"StreamSynchronize", PTM_CALL_SYNC},
    {"EventSynchronize", PTM_CALL_SYNC},
    {"Malloc", PTM_CALL_MEMORY},
    {"Free", PTM_CALL_MEMORY},
    {"MemAlloc", PTM_CALL_MEMORY},
    {"MemFree", PTM_CALL_MEMORY},
    {"MemHostAlloc", PTM_CALL_MEMORY},
    {"MemHostRegister", PTM_CALL_MEMORY},
    {"MemHostUnregister", PTM_CALL_MEMORY},
    {"HostAlloc", PTM_CALL_MEMORY},
    {"HostRegister", PTM_CALL_MEMORY},
    {"HostUnregister", PTM_CALL_MEMORY},
    {"StreamBeginCapture", PTM_CALL_BEGIN_CAPTURE},
    {"StreamEndCapture", PTM_CALL_END_CAPTURE},
};

static ptm_call_kind kind_of_verb(const char *verb) {
    for (size_t i = 0; i < PTM_COUNT_OF(verbs); i++)
        if (ptm_str_starts_with(ptm_str_of(verb), verbs[i].verb))
            return verbs[i].kind;
    return PTM_CALL_OTHER;
}

ptm_call_kind ptm_call_kind_of(const char *name) {
    static const char *const apis[] = {"cuda", "cu", "hip"};
    for (size_t i = 0; i < PTM_COUNT_OF(apis); i++)
        if (ptm_str_starts_with(ptm_str_of(name), apis[i]))
            return kind_of_verb(name + strlen(apis[i]));
    return PTM_CALL_OTHER;
}

const char *ptm_call_kind_name(ptm_call_kind kind) {
    static const char *const names[] = {"other",  "launch",  "copy",    "fill", "sync",
                                        "memory", "capture", "capture", "os",   "overhead"};
    return names[kind];
}

ptm_str ptm_call_name_without_version(ptm_str name) {
    enum { LEAST_DIGITS = 4 };
    ptm_str rest = name;
    while (rest.length && ptm_is_digit(rest.bytes[rest.length - 1]))
        rest.length--;
    if (name.length - rest.length < LEAST_DIGITS || !ptm_str_ends_with(rest, "_v"))
        return name;
    return (ptm_str){name.bytes, rest.length - 2};
}
