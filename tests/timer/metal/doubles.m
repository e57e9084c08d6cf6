#include "tests/timer/metal/doubles.h"

#include <objc/runtime.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef unsigned long NSUInteger;
typedef struct {
    NSUInteger location, length;
} NSRange;

#define REQUIRE(condition) ((condition) ? (void)0 : abort())
#define DONT_SAMPLE ((NSUInteger)-1)

enum { NOT_ENQUEUED = 0, SCHEDULED = 3, COMPLETED = 4, FAILED = 5 };
enum { VERTEX_START, VERTEX_END, MAIN_START, MAIN_END, BOUNDARIES };
enum { ATTACHMENTS = 4, QUEUES = 2, CPU_AHEAD_NS = 777000000 };

static int object_count;
static double_device_options device_options;
static bool is_held, resolve_fails;
static uint64_t queue_free_ns[QUEUES];

/* Metal's host clock is not the timer's. */
static uint64_t cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec + CPU_AHEAD_NS;
}

static uint64_t ticks_at(uint64_t ns) {
    return device_options.ns_per_tick ? ns / device_options.ns_per_tick : ns;
}

static void wait_until(uint64_t ns) {
    while (cpu_ns() < ns)
        nanosleep(&(struct timespec){.tv_nsec = 10000}, NULL);
}

/* GNU's runtime never frees some of its own tables. The doubles count their objects instead. */
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void) {
    return "leak:objc_malloc";
}

/* ---- Foundation ---- */

__attribute__((objc_root_class))
@interface Root {
  @public
    Class isa;
    int extra_references;
    Root *next_in_pool;
}
@end

static __thread Root *pooled;
static __thread int pool_depth;

@implementation Root
+ (id)alloc {
    __atomic_add_fetch(&object_count, 1, __ATOMIC_RELAXED);
    return class_createInstance(self, 0);
}
- (id)init {
    return self;
}
- (id)retain {
    __atomic_add_fetch(&extra_references, 1, __ATOMIC_RELAXED);
    return self;
}
- (void)dealloc {
    __atomic_sub_fetch(&object_count, 1, __ATOMIC_RELAXED);
    object_dispose(self);
}
- (void)release {
    if (__atomic_fetch_sub(&extra_references, 1, __ATOMIC_ACQ_REL) == 0)
        [self dealloc];
}
/* With no pool, it would leak on a thread of the program's. */
- (id)autorelease {
    REQUIRE(pool_depth > 0);
    next_in_pool = pooled;
    return pooled = self;
}
- (BOOL)respondsToSelector:(SEL)selector {
    return class_respondsToSelector(isa, selector);
}
@end

void *objc_autoreleasePoolPush(void);
void objc_autoreleasePoolPop(void *pool);

void *objc_autoreleasePoolPush(void) {
    pool_depth++;
    return pooled;
}

void objc_autoreleasePoolPop(void *pool) {
    for (pool_depth--; pooled != pool;) {
        Root *object = pooled;
        pooled = object->next_in_pool;
        [object release];
    }
}

/* NSData, and NSString, and whatever has only a name. */
@interface Bytes : Root {
  @public
    void *copy;
    NSUInteger size;
}
@end

@implementation Bytes
+ (id)of:(const void *)bytes size:(NSUInteger)length {
    Bytes *made = [self alloc];
    made->copy = memcpy(malloc(length), bytes, length);
    made->size = length;
    return [made autorelease];
}
+ (id)text:(const char *)text {
    return [self of:text size:strlen(text) + 1];
}
- (const void *)bytes {
    return copy;
}
- (NSUInteger)length {
    return size;
}
- (const char *)UTF8String {
    return copy;
}
- (id)name {
    return self;
}
- (id)localizedDescription {
    return self;
}
- (void)dealloc {
    free(copy);
    [super dealloc];
}
@end

/* ---- Counters ---- */

@interface CounterSets : Root
@end

@implementation CounterSets
- (NSUInteger)count {
    return 2;
}
- (id)objectAtIndex:(NSUInteger)index {
    REQUIRE(index < 2);
    return [Bytes text:index ? "timestamp" : "statistic"];
}
@end

@interface MTLCounterSampleBufferDescriptor : Root {
  @public
    bool has_timestamps, is_shared;
    NSUInteger count;
}
@end

@implementation MTLCounterSampleBufferDescriptor
- (void)setCounterSet:(id)set {
    has_timestamps = strcmp([set UTF8String], "timestamp") == 0;
}
- (void)setStorageMode:(NSUInteger)mode {
    is_shared = mode == 0;
}
- (void)setSampleCount:(NSUInteger)samples {
    count = samples;
}
@end

@interface SampleBuffer : Root {
  @public
    NSUInteger count;
    uint64_t samples[4096];
}
@end

@implementation SampleBuffer
- (id)resolveCounterRange:(NSRange)range {
    REQUIRE(range.length > 0 && range.location + range.length <= count);
    bool fails = resolve_fails;
    resolve_fails = false;
    return fails ? nil : [Bytes of:samples + range.location size:range.length * sizeof *samples];
}
@end

@interface Device : Root
@end

@implementation Device
- (id)name {
    return [Bytes text:"Paper M1"];
}
- (BOOL)supportsCounterSampling:(NSUInteger)point {
    return (point == 0) != device_options.no_stage_sampling;
}
- (id)counterSets {
    return device_options.no_counter_sets ? nil : [[CounterSets alloc] autorelease];
}
- (id)newCounterSampleBufferWithDescriptor:(MTLCounterSampleBufferDescriptor *)plan
                                     error:(id *)error {
    if (device_options.no_buffers || !plan->has_timestamps || !plan->is_shared ||
        plan->count > 4096) {
        *error = [Bytes text:"out of counter memory"];
        return nil;
    }
    SampleBuffer *buffer = [SampleBuffer alloc];
    buffer->count = plan->count;
    return buffer;
}
- (void)sampleTimestamps:(uint64_t *)cpu gpuTimestamp:(uint64_t *)gpu {
    *cpu = device_options.no_clock ? 0 : cpu_ns();
    *gpu = ticks_at(*cpu);
    if (device_options.cpu_in_ticks)
        *cpu = *gpu;
}
@end

/* ---- Pass descriptors ---- */

typedef struct sampling {
    SampleBuffer *buffer; /* retained */
    NSUInteger indexes[BOUNDARIES];
} sampling;

@interface Attachment : Root {
  @public
    sampling wanted;
}
@end

@implementation Attachment
- (id)init {
    memset(wanted.indexes, 0xFF, sizeof wanted.indexes);
    return self;
}
- (void)setSampleBuffer:(id)buffer {
    [buffer retain];
    [wanted.buffer release];
    wanted.buffer = buffer;
}
- (void)dealloc {
    [wanted.buffer release];
    [super dealloc];
}
@end

#define SETTER(name, boundary)                                                                     \
    -(void)set##name##SampleIndex : (NSUInteger)index {                                            \
        wanted.indexes[boundary] = index;                                                          \
    }

@interface RenderAttachment : Attachment
@end

@implementation RenderAttachment
SETTER(StartOfVertex, VERTEX_START)
SETTER(EndOfVertex, VERTEX_END)
SETTER(StartOfFragment, MAIN_START)
SETTER(EndOfFragment, MAIN_END)
@end

@interface EncoderAttachment : Attachment
@end

@implementation EncoderAttachment
SETTER(StartOfEncoder, MAIN_START)
SETTER(EndOfEncoder, MAIN_END)
@end

/* It is its own array of attachments. */
@interface Descriptor : Root {
  @public
    Attachment *attachments[ATTACHMENTS];
}
@end

@implementation Descriptor
- (id)sampleBufferAttachments {
    return self;
}
- (id)objectAtIndexedSubscript:(NSUInteger)index {
    REQUIRE(index < ATTACHMENTS);
    return attachments[index];
}
- (void)dealloc {
    for (int i = 0; i < ATTACHMENTS; i++)
        [attachments[i] release];
    [super dealloc];
}
@end

/* ---- Command buffers ---- */

typedef struct encoder {
    sampling samplings[ATTACHMENTS];
    double_fault fault;
} encoder;

@interface Commands : Root {
  @public
    unsigned queue;
    encoder *encoders;
    size_t count;
    bool is_committed, fails, hides_end;
    uint64_t start_ns, end_ns; /* 0 until it runs */
    Commands *next_held;
}
@end

@implementation Commands
- (id)commandQueue {
    return (id)(void *)&queue_free_ns[queue];
}
- (NSUInteger)status {
    uint64_t end = __atomic_load_n(&end_ns, __ATOMIC_ACQUIRE);
    if (!end || cpu_ns() < end)
        return __atomic_load_n(&is_committed, __ATOMIC_RELAXED) ? SCHEDULED : NOT_ENQUEUED;
    return fails ? FAILED : COMPLETED;
}
- (double)GPUStartTime {
    return (double)start_ns / 1e9;
}
- (double)GPUEndTime {
    return hides_end ? 0 : (double)end_ns / 1e9;
}
/* It would never return for one that is not committed, or during a hold. */
- (void)waitUntilCompleted {
    REQUIRE(end_ns);
    wait_until(end_ns);
}
- (void)dealloc {
    for (size_t i = 0; i < count; i++)
        for (int j = 0; j < ATTACHMENTS; j++)
            [encoders[i].samplings[j].buffer release];
    free(encoders);
    [super dealloc];
}
@end

static Commands *first_held, **last_held = &first_held;

static void take_samples(const sampling *wanted, uint64_t start_ns, double_fault fault) {
    static const uint64_t offsets[BOUNDARIES] = {0, DOUBLE_VERTEX_NS, DOUBLE_TILING_NS,
                                                 DOUBLE_TILING_NS + DOUBLE_MAIN_NS};
    for (int at = 0; wanted->buffer && fault != DOUBLE_SKIPPED && at < BOUNDARIES; at++) {
        NSUInteger index = wanted->indexes[at];
        if (index == DONT_SAMPLE)
            continue;
        REQUIRE(index < wanted->buffer->count);
        uint64_t ns = start_ns + offsets[fault == DOUBLE_BACKWARDS ? at ^ 1 : at];
        wanted->buffer->samples[index] = fault == DOUBLE_ERROR_VALUE ? UINT64_MAX
                                         : fault == DOUBLE_FOREIGN   ? ticks_at(ns - 30000000)
                                                                     : ticks_at(ns);
    }
}

static void run(Commands *commands) {
    uint64_t *free_ns = &queue_free_ns[commands->queue];
    uint64_t now = cpu_ns();
    commands->start_ns = *free_ns = *free_ns > now ? *free_ns : now;
    for (size_t i = 0; i < commands->count; i++) {
        for (int j = 0; j < ATTACHMENTS; j++)
            take_samples(&commands->encoders[i].samplings[j], *free_ns, commands->encoders[i].fault);
        *free_ns += DOUBLE_TILING_NS + DOUBLE_MAIN_NS;
    }
    __atomic_store_n(&commands->end_ns, *free_ns, __ATOMIC_RELEASE);
}

void *double_device(double_device_options options) {
    device_options = options;
    return [Device alloc];
}

void *double_descriptor(double_pass_kind kind) {
    Descriptor *descriptor = [Descriptor alloc];
    for (int i = 0; i < ATTACHMENTS; i++)
        descriptor->attachments[i] =
            [kind == DOUBLE_RENDER ? [RenderAttachment alloc] : [EncoderAttachment alloc] init];
    return descriptor;
}

void *double_commands(unsigned queue) {
    Commands *commands = [Commands alloc];
    commands->queue = queue;
    return commands;
}

void double_release(void *object) {
    [(Root *)object release];
}

int double_object_count(void) {
    return object_count;
}

void double_encode(void *opaque, void *descriptor, double_fault fault) {
    Commands *commands = opaque;
    commands->encoders = realloc(commands->encoders, ++commands->count * sizeof(encoder));
    REQUIRE(commands->encoders && !commands->is_committed);
    encoder *made = &commands->encoders[commands->count - 1];
    made->fault = fault;
    commands->fails = commands->fails || fault == DOUBLE_FAILED;
    commands->hides_end = commands->hides_end || fault == DOUBLE_NO_END_TIME;
    for (int i = 0; i < ATTACHMENTS; i++) {
        made->samplings[i] = ((Descriptor *)descriptor)->attachments[i]->wanted;
        [made->samplings[i].buffer retain];
    }
}

void double_commit(void *opaque) {
    Commands *commands = opaque;
    __atomic_store_n(&commands->is_committed, true, __ATOMIC_RELAXED);
    if (!is_held) {
        run(commands);
        return;
    }
    *last_held = [commands retain];
    last_held = &commands->next_held;
}

void double_hold(void) {
    is_held = true;
}

void double_finish(void) {
    while (first_held) {
        Commands *commands = first_held;
        first_held = commands->next_held;
        run(commands);
        [commands release];
    }
    last_held = &first_held;
    is_held = false;
    for (int queue = 0; queue < QUEUES; queue++)
        wait_until(queue_free_ns[queue]);
}

void double_fail_resolve(void) {
    resolve_fails = true;
}
