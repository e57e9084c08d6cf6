#include "read/iree/names.h"

#include <inttypes.h>

const char *ptm_iree_status_name(uint32_t code) {
    static const char *const names[] = {"OK",
                                        "CANCELLED",
                                        "UNKNOWN",
                                        "INVALID_ARGUMENT",
                                        "DEADLINE_EXCEEDED",
                                        "NOT_FOUND",
                                        "ALREADY_EXISTS",
                                        "PERMISSION_DENIED",
                                        "RESOURCE_EXHAUSTED",
                                        "FAILED_PRECONDITION",
                                        "ABORTED",
                                        "OUT_OF_RANGE",
                                        "UNIMPLEMENTED",
                                        "INTERNAL",
                                        "UNAVAILABLE",
                                        "DATA_LOSS",
                                        "UNAUTHENTICATED",
                                        "DEFERRED",
                                        "INCOMPATIBLE"};
    return code < PTM_COUNT_OF(names) ? names[code] : "UNKNOWN_STATUS";
}

ptm_status ptm_iree_stand_in_name(ptm_arena *arena, uint32_t device, uint64_t executable,
                                  uint32_t function, const char **out_name) {
    return ptm_arena_printf(arena, out_name, "device%" PRIu32 "/executable%" PRIu64 "#%" PRIu32,
                            device, executable, function);
}

const char *ptm_iree_operation_name(uint32_t operation) {
    static const char *const names[] = {"unknown", "barrier", "dispatch", "execute",
                                        "copy",    "fill",    "update",   "read",
                                        "write",   "alloca",  "dealloca", "host_call"};
    return names[operation < PTM_COUNT_OF(names) ? operation : 0];
}
