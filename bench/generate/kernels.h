// The kernels of an invented framework. Their names are as long and as alike as real ones.
#ifndef GENERATE_KERNELS_H
#define GENERATE_KERNELS_H

typedef enum {
    KERNEL_GEMM_FORWARD,
    KERNEL_GEMM_INPUT_GRADIENT,
    KERNEL_GEMM_WEIGHT_GRADIENT,
    KERNEL_ATTENTION_FORWARD,
    KERNEL_ATTENTION_BACKWARD,
    KERNEL_ADD,
    KERNEL_GELU,
    KERNEL_GELU_BACKWARD,
    KERNEL_CAST,
    KERNEL_SUM,
    KERNEL_NORM_FORWARD,
    KERNEL_NORM_BACKWARD,
    KERNEL_GATHER,
    KERNEL_SCATTER,
    KERNEL_LOSS_FORWARD,
    KERNEL_LOSS_BACKWARD,
    KERNEL_ADAM,
    KERNEL_ALL_REDUCE,
    KERNEL_COUNT
} kernel_id;

typedef struct {
    const char *short_name;
    const char *demangled_name;
    const char *mangled_name;
    int registers;
    int grid;
    int block;
    int shared_bytes;
} kernel_info;

extern const kernel_info kernels[KERNEL_COUNT];

#endif
