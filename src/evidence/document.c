#include "evidence/document.h"

const char *ptm_availability_name(ptm_availability status) {
    static const char *const names[] = {"unavailable", "available", "failed"};
    return names[status];
}

const char *ptm_binding_name(ptm_binding binding) {
    static const char *const names[] = {"partial", "bound", "mismatch"};
    return names[binding];
}
