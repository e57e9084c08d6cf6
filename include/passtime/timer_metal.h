/* The timer on Metal, through counter sample buffers. See timer.h for the rest.
 *
 *     ptm_metal_pass(timer, (ptm_metal_encoder){commands, descriptor}, shadow, PTM_NO_PARENT);
 *     encoder = [commands renderCommandEncoderWithDescriptor:descriptor];
 *
 * Metal takes its samples where a descriptor says, so a pass is attached before its encoder is
 * made. The device must sample at stage boundaries, as Apple silicon does from macOS 11 and iOS 14.
 */
#ifndef PASSTIME_TIMER_METAL_H
#define PASSTIME_TIMER_METAL_H

#include "passtime/timer.h"

#ifdef __cplusplus
extern "C" {
#endif

/* An Objective-C object, or the pointer that metal-cpp and other bindings hold for one. */
#if defined(__OBJC__) && defined(__clang__)
typedef __unsafe_unretained id ptm_metal_object;
#else
typedef void *ptm_metal_object;
#endif

/* `device` is an id<MTLDevice>. frames_in_flight times max_passes may be up to 32,768. */
PTM_TIMER_API ptm_timer_status ptm_metal_create(ptm_metal_object device,
                                                const ptm_timer_options *options,
                                                ptm_timer **out_timer);

/* An encoder that is about to be made. */
typedef struct ptm_metal_encoder {
    ptm_metal_object commands;   /* its id<MTLCommandBuffer>, which is retained until resolved */
    ptm_metal_object descriptor; /* a render, compute or blit pass descriptor */

    /* Which of the descriptor's sampleBufferAttachments to overwrite, from 0 to 3. Each pass that
     * begins or ends on one encoder needs its own, and so do the program's own counters. */
    uint32_t attachment;

    /* Times a render pass's vertex stage instead of its fragment stage. On a tile GPU that runs
     * beside earlier passes, so give it a name and an attachment of its own. */
    bool vertex_stage;
} ptm_metal_encoder;

/* Makes the encoder a whole pass. */
PTM_TIMER_API ptm_pass ptm_metal_pass(ptm_timer *timer, ptm_metal_encoder encoder, ptm_name name,
                                      ptm_pass parent);

/* Makes the encoder one part of a pass; see ptm_part_of. A first part sets *pass, and a last part
 * ends it. PTM_PART_NONE clears the attachment: a descriptor that is used again must be attached or
 * cleared again, or its encoder would write over another pass's samples. */
PTM_TIMER_API ptm_timer_status ptm_metal_part(ptm_timer *timer, ptm_metal_encoder encoder,
                                              ptm_part part, ptm_name name, ptm_pass parent,
                                              ptm_pass *pass);

#ifdef __cplusplus
}
#endif

#endif
