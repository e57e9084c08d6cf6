/* IREE may time one piece of work several times: on the device and on the host, by itself and as
 * the queue operation around it. So spans.c first gathers every span under its submission, and
 * timeline.c then keeps each submission's closest measure. */
#ifndef PTM_READ_IREE_SPANS_H
#define PTM_READ_IREE_SPANS_H

#include "read/iree/source.h"

/* From the loosest to the closest. */
typedef enum ptm_iree_measure {
    PTM_IREE_UNTIMED,
    PTM_IREE_WHOLE_ON_HOST, /* a command buffer or a nameless dispatch, as a queue operation */
    PTM_IREE_WHOLE_ON_DEVICE,
    PTM_IREE_QUEUED_ON_HOST, /* a dispatch, with the scheduling around it */
    PTM_IREE_ON_HOST,
    PTM_IREE_ON_DEVICE
} ptm_iree_measure;

/* What many spans share. It is a dictionary's key, so it is made of whole integers. */
typedef struct ptm_iree_shape {
    uint32_t session, device, queue;
    uint32_t operation, measure, function;
    uint64_t stream;
    uint64_t owner; /* the executable of a dispatch, or the command buffer that is executed */
    uint64_t bytes;
    ptm_iree_workgroups workgroups;
} ptm_iree_shape;

/* Ticks or nanoseconds, as its queue's clock has them. An invalid pair is 0 and 0. */
typedef struct ptm_iree_span {
    uint64_t start, end;
    uint32_t shape, batch;
} ptm_iree_span;

/* One submission of one command buffer, or of a direct operation. */
typedef struct ptm_iree_batch {
    uint64_t submission, command_buffer;
    ptm_iree_measure dispatches, transfers; /* the closest that it has of each */
    uint32_t range;
    bool has_work;
} ptm_iree_batch;

typedef struct ptm_iree_call {
    int64_t time;
    uint32_t operation, batch;
} ptm_iree_call;

typedef struct ptm_iree_spans {
    ptm_iree_source *source;
    ptm_dict shapes, batch_ids;
    PTM_VEC(uint32_t) queue_of_shape; /* the capture's */
    PTM_VEC(ptm_iree_span) all;
    PTM_VEC(ptm_iree_batch) batches;
    PTM_VEC(ptm_iree_call) calls;
    bool has_dispatches;
} ptm_iree_spans;

/* Also adds the queues to the capture. The rest lives in the source's scratch. */
ptm_status ptm_iree_gather_spans(ptm_iree_source *source, ptm_iree_spans *out_spans);

static inline ptm_iree_shape ptm_iree_shape_at(const ptm_iree_spans *spans, uint32_t id) {
    ptm_iree_shape shape;
    memcpy(&shape, ptm_dict_ints(&spans->shapes, id), sizeof shape);
    return shape;
}

static inline bool ptm_iree_is_transfer(uint32_t operation) {
    return operation >= PTM_IREE_COPY && operation <= PTM_IREE_WRITE;
}

#endif
