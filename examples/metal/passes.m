// Times a shadow pass of four encoders, a main pass and a blit on Metal, with no window.
//
//     metal-example [FILE.passtime]
#import <Metal/Metal.h>
#include <passtime/timer_metal.h>

enum { FRAMES = 100, CASCADES = 4, IN_FLIGHT = 2, SIDE = 2048 };

static void complain(void *user, const char *message) {
    (void)user;
    fprintf(stderr, "timer: %s\n", message);
}

static id<MTLTexture> make_target(id<MTLDevice> device) {
    MTLTextureDescriptor *plan =
        [MTLTextureDescriptor texture2DDescriptorWithPixelFormat:MTLPixelFormatRGBA8Unorm
                                                           width:SIDE
                                                          height:SIDE
                                                       mipmapped:YES];
    plan.usage = MTLTextureUsageRenderTarget | MTLTextureUsageShaderRead;
    plan.storageMode = MTLStorageModePrivate;
    return [device newTextureWithDescriptor:plan];
}

static MTLRenderPassDescriptor *clearing(id<MTLTexture> target) {
    MTLRenderPassDescriptor *descriptor = [MTLRenderPassDescriptor renderPassDescriptor];
    descriptor.colorAttachments[0].texture = target;
    descriptor.colorAttachments[0].loadAction = MTLLoadActionClear;
    descriptor.colorAttachments[0].storeAction = MTLStoreActionStore;
    return descriptor;
}

// Each pass is attached to its descriptor before the encoder is made. Draw calls go before each
// endEncoding: a driver may skip the samples of an encoder that has none.
static void encode_frame(ptm_timer *timer, id<MTLCommandBuffer> commands, id<MTLTexture> target) {
    ptm_pass shadow;
    for (size_t i = 0; i < CASCADES; i++) {
        MTLRenderPassDescriptor *cascade = clearing(target);
        ptm_metal_part(timer, (ptm_metal_encoder){commands, .descriptor = cascade},
                       ptm_part_of(i, CASCADES), ptm_timer_name(timer, "shadow"), PTM_NO_PARENT,
                       &shadow);
        [[commands renderCommandEncoderWithDescriptor:cascade] endEncoding];
    }

    MTLRenderPassDescriptor *scene = clearing(target);
    ptm_metal_pass(timer, (ptm_metal_encoder){commands, .descriptor = scene},
                   ptm_timer_name(timer, "main"), PTM_NO_PARENT);
    [[commands renderCommandEncoderWithDescriptor:scene] endEncoding];

    MTLBlitPassDescriptor *mipmaps = [MTLBlitPassDescriptor blitPassDescriptor];
    ptm_metal_pass(timer, (ptm_metal_encoder){commands, .descriptor = mipmaps},
                   ptm_timer_name(timer, "mipmaps"), PTM_NO_PARENT);
    id<MTLBlitCommandEncoder> blit = [commands blitCommandEncoderWithDescriptor:mipmaps];
    [blit generateMipmapsForTexture:target];
    [blit endEncoding];
}

static void run_frames(ptm_timer *timer, id<MTLDevice> device) {
    id<MTLCommandQueue> queue = [device newCommandQueue];
    id<MTLTexture> target = make_target(device);
    dispatch_semaphore_t room = dispatch_semaphore_create(0);
    for (int frame = 0; frame < FRAMES + IN_FLIGHT; frame++) {
        if (frame >= IN_FLIGHT)
            dispatch_semaphore_wait(room, DISPATCH_TIME_FOREVER);
        if (frame >= FRAMES)
            continue; // The last turns only wait, so that no handler outlives the timer.
        @autoreleasepool {
            id<MTLCommandBuffer> commands = [queue commandBuffer];
            ptm_timer_begin_frame(timer);
            encode_frame(timer, commands, target);
            [commands addCompletedHandler:^(id<MTLCommandBuffer> finished) {
              (void)finished;
              ptm_timer_resolve(timer);
              dispatch_semaphore_signal(room);
            }];
            [commands commit];
            ptm_timer_end_frame(timer);
        }
    }
}

int main(int argc, char **argv) {
    id<MTLDevice> device = MTLCreateSystemDefaultDevice();
    if (!device) {
        fprintf(stderr, "there is no Metal device\n");
        return 1;
    }

    // If this fails the timer is NULL, and the program runs untimed.
    ptm_timer *timer;
    ptm_timer_options options = {sizeof options, argc > 1 ? argv[1] : NULL, .log = complain};
    ptm_metal_create(device, &options, &timer);
    run_frames(timer, device);

    static const char *const names[] = {"shadow", "main", "mipmaps"};
    ptm_timer_resolve(timer);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        ptm_pass_stats stats;
        ptm_reason reason = ptm_timer_stats(timer, ptm_timer_name(timer, names[i]), &stats);
        if (reason == PTM_TIMED)
            printf("%-8s %8.3f ms\n", names[i], (double)stats.last_ns / 1e6);
        else
            printf("%-8s %s\n", names[i], ptm_reason_text(reason));
    }
    return ptm_timer_destroy(timer) != PTM_TIMER_OK;
}
