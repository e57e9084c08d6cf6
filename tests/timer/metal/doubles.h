/* Objective-C objects that answer the messages which the Metal back end sends, as Apple documents
 * them, with a tile GPU behind them. They prove the back end's logic, and not Apple's driver. An
 * unknown message, or one that Metal would raise an exception for, aborts. */
#ifndef PTM_TESTS_TIMER_METAL_DOUBLES_H
#define PTM_TESTS_TIMER_METAL_DOUBLES_H

#include <stdbool.h>
#include <stdint.h>

/* The stages of an encoder. Its vertex stage ends a while before its fragment stage begins. */
enum { DOUBLE_VERTEX_NS = 3000, DOUBLE_TILING_NS = 6000, DOUBLE_MAIN_NS = 12000 };

typedef struct double_device_options {
    unsigned ns_per_tick; /* 0: the GPU's clock is the CPU's, as on Apple silicon */
    bool cpu_in_ticks;    /* sampleTimestamps: gives the GPU's number for the CPU too */
    bool no_stage_sampling, no_counter_sets, no_buffers, no_clock;
} double_device_options;

typedef enum double_pass_kind { DOUBLE_RENDER, DOUBLE_COMPUTE, DOUBLE_BLIT } double_pass_kind;

typedef enum double_fault {
    DOUBLE_NO_FAULT,
    DOUBLE_SKIPPED,     /* an encoder with no work leaves its samples as they were */
    DOUBLE_ERROR_VALUE, /* MTLCounterErrorValue */
    DOUBLE_BACKWARDS,
    DOUBLE_FOREIGN,     /* a time from before the command buffer's own */
    DOUBLE_NO_END_TIME, /* GPUEndTime is still zero */
    DOUBLE_FAILED       /* the command buffer ends in error */
} double_fault;

/* The caller releases what these make. */
void *double_device(double_device_options options);
void *double_descriptor(double_pass_kind kind);
void *double_commands(unsigned queue);
void double_release(void *object);

/* Objects that are alive, of every class. */
int double_object_count(void);

/* Makes an encoder from the descriptor as it is now. */
void double_encode(void *commands, void *descriptor, double_fault fault);
void double_commit(void *commands);

/* What is committed during a hold runs only at the finish, which waits until the GPU is idle. */
void double_hold(void);
void double_finish(void);

/* The next resolveCounterRange: gives nil. */
void double_fail_resolve(void);

#endif
