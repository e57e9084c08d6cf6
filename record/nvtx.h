/* NVTX's interface to tools. It is frozen, since every program carries its own copy of the other
 * side; tests/record/layouts.c holds these declarations against NVIDIA's. */
#ifndef PTM_RECORD_NVTX_H
#define PTM_RECORD_NVTX_H

#include "record/session.h"

enum { PTM_NVTX_CALLBACKS = 1, PTM_NVTX_CORE = 1, PTM_NVTX_CORE2 = 5 };
enum { PTM_NVTX_ASCII = 1, PTM_NVTX_WIDE, PTM_NVTX_REGISTERED };

/* Slots of the core module. */
enum {
    PTM_NVTX_START_EX = 4,
    PTM_NVTX_START_A,
    PTM_NVTX_START_W,
    PTM_NVTX_END,
    PTM_NVTX_PUSH_EX,
    PTM_NVTX_PUSH_A,
    PTM_NVTX_PUSH_W,
    PTM_NVTX_POP,
    PTM_NVTX_NAME_THREAD_A = 14,
    PTM_NVTX_NAME_THREAD_W
};

/* Slots of the second core module, which has the domains. */
enum {
    PTM_NVTX_DOMAIN_START = 2,
    PTM_NVTX_DOMAIN_END,
    PTM_NVTX_DOMAIN_PUSH,
    PTM_NVTX_DOMAIN_POP,
    PTM_NVTX_REGISTER_A = 10,
    PTM_NVTX_REGISTER_W,
    PTM_NVTX_DOMAIN_CREATE_A,
    PTM_NVTX_DOMAIN_CREATE_W
};

typedef struct ptm_nvtx_attributes {
    uint16_t version, size;
    uint32_t unread[5];
    uint64_t payload;
    int32_t message_type;
    const void *message;
} ptm_nvtx_attributes;

typedef struct ptm_nvtx_callbacks {
    size_t size;
    int (*get_slots)(int module, ptm_function ***out_slots, unsigned *out_count);
} ptm_nvtx_callbacks;

PTM_ENTRY_POINT int InitializeInjectionNvtx2(const void *(*get_table)(uint32_t id));

/* The key of the range that this thread pushed last and has not popped, or 0. */
int64_t ptm_nvtx_innermost(void);

#endif
