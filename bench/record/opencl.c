/* Usage: record-cost-opencl THOUSANDS [timed]
 *
 * Prints the host time of a launch in nanoseconds. When `timed`, the queue has profiling and each
 * launch an event, which is what the driver needs to give timestamps. */
#include "bench/record/batches.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

enum { LAUNCHES = 1000 };

static void check(cl_int result) {
    if (result == CL_SUCCESS)
        return;
    fprintf(stderr, "OpenCL error %d\n", result);
    exit(EXIT_FAILURE);
}

static cl_kernel make_kernel(cl_context context) {
    const char *source = "kernel void nothing(void) {}";
    cl_int result;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &result);
    check(result);
    check(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "nothing", &result);
    check(result);
    return kernel;
}

int main(int count, char **arguments) {
    size_t batches = count > 1 ? strtoul(arguments[1], NULL, 10) : 0, one = 1;
    if (!batches)
        return EXIT_FAILURE;
    cl_platform_id platform;
    cl_device_id device;
    cl_int result;
    check(clGetPlatformIDs(1, &platform, NULL));
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &result);
    check(result);
    cl_command_queue queue =
        clCreateCommandQueue(context, device, count > 2 ? CL_QUEUE_PROFILING_ENABLE : 0, &result);
    check(result);
    cl_kernel kernel = make_kernel(context);

    static cl_event events[LAUNCHES];
    double *times = calloc(batches, sizeof *times);
    check(times ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY);
    for (size_t batch = 0; batch < batches; batch++) {
        /* Held back, so that the driver's threads do not run in the middle of the measurement. */
        cl_event gate = clCreateUserEvent(context, NULL);
        check(clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL));
        double start = thread_ns();
        for (int i = 0; i < LAUNCHES; i++)
            check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL,
                                         count > 2 ? &events[i] : NULL));
        times[batch] = (thread_ns() - start) / LAUNCHES;
        check(clSetUserEventStatus(gate, CL_COMPLETE));
        check(clFinish(queue));
        clReleaseEvent(gate);
        for (int i = 0; count > 2 && i < LAUNCHES; i++)
            clReleaseEvent(events[i]);
    }
    report(times, batches, LAUNCHES);
    free(times);
    return 0;
}
