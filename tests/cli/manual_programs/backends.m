/* What the blocks of docs/libraries/timer-backends.md take for granted. This is only compiled. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <passtime/timer_cuda.h>
#include <passtime/timer_metal.h>
#include <passtime/timer_opencl.h>

void on_opencl(cl_context context, cl_device_id device, cl_kernel blur, size_t size) {
#include "1.c"
}

int cudaFree(void *memory);
void launch_forward(struct CUstream_st *stream);

void on_cuda(struct CUstream_st *stream) {
#include "2.c"
}

@protocol MTLRenderCommandEncoder
- (void)endEncoding;
@end

@protocol MTLCommandBuffer
- (id<MTLRenderCommandEncoder>)renderCommandEncoderWithDescriptor:(id)descriptor;
- (void)commit;
@end

void draw_scene(id<MTLRenderCommandEncoder> encoder);

void on_metal(id device, id<MTLCommandBuffer> commands, id descriptor) {
#include "3.c"
}
