#include "generate/operators.h"

enum { MIB = 1 << 20 };

// clang-format off
#define VIEWS {"aten::t", "aten::transpose", "aten::as_strided", "aten::view"}
#define BUFFERS {"aten::empty_like", "aten::empty_strided"}
#define RESHAPE {"aten::reshape", "aten::empty"}
// clang-format on

const operator_info embedding_forward[] = {
    {"aten::embedding", RESHAPE, "aten::index_select", KERNEL_GATHER, 45, 0, 0},
    {"aten::add", BUFFERS, "aten::add_", KERNEL_ADD, 22, 0, 0},
    {0},
};

const operator_info layer_forward[] = {
    {"aten::layer_norm", RESHAPE, "aten::native_layer_norm", KERNEL_NORM_FORWARD, 31, 0, 0},
    {"aten::to", BUFFERS, "aten::copy_", KERNEL_CAST, 10, 0, 0},
    {"aten::linear", VIEWS, "aten::addmm", KERNEL_GEMM_FORWARD, 165, 0, 0},
    {"aten::attention", VIEWS, "FusedAttention", KERNEL_ATTENTION_FORWARD, 240, 0, 16 * MIB},
    {"aten::linear", VIEWS, "aten::addmm", KERNEL_GEMM_FORWARD, 62, 0, 0},
    {"aten::add", BUFFERS, "aten::add_", KERNEL_ADD, 22, 0, 0},
    {"aten::layer_norm", RESHAPE, "aten::native_layer_norm", KERNEL_NORM_FORWARD, 31, 0, 0},
    {"aten::to", BUFFERS, "aten::copy_", KERNEL_CAST, 10, 0, 0},
    {"aten::linear", VIEWS, "aten::addmm", KERNEL_GEMM_FORWARD, 220, 0, 0},
    {"aten::gelu", BUFFERS, "aten::gelu_", KERNEL_GELU, 58, 0, 0},
    {"aten::linear", VIEWS, "aten::addmm", KERNEL_GEMM_FORWARD, 214, 0, 0},
    {"aten::add", BUFFERS, "aten::add_", KERNEL_ADD, 22, 0, 0},
    {0},
};

const operator_info loss_forward[] = {
    {"aten::layer_norm", RESHAPE, "aten::native_layer_norm", KERNEL_NORM_FORWARD, 31, 0, 0},
    {"aten::linear", VIEWS, "aten::addmm", KERNEL_GEMM_FORWARD, 1150, 0, 0},
    {"aten::cross_entropy", RESHAPE, "aten::nll_loss", KERNEL_LOSS_FORWARD, 380, 0, 0},
    {"aten::mean", BUFFERS, "aten::sum", KERNEL_SUM, 6, 4, 0},
    {0},
};

const operator_info loss_backward[] = {
    {"NllLossBackward0", BUFFERS, "aten::nll_backward", KERNEL_LOSS_BACKWARD, 430, 0, 0},
    {"AddmmBackward0", VIEWS, "aten::mm", KERNEL_GEMM_INPUT_GRADIENT, 1120, 0, 0},
    {"AddmmBackward0", VIEWS, "aten::mm", KERNEL_GEMM_WEIGHT_GRADIENT, 1240, 0, 0},
    {"AccumulateGrad", BUFFERS, "aten::sum", KERNEL_SUM, 14, 4, 4096},
    {"NormBackward0", RESHAPE, "aten::norm_backward", KERNEL_NORM_BACKWARD, 54, 0, 0},
    {0},
};

const operator_info layer_backward[] = {
    {"AddmmBackward0", VIEWS, "aten::mm", KERNEL_GEMM_INPUT_GRADIENT, 210, 0, 0},
    {"AddmmBackward0", VIEWS, "aten::mm", KERNEL_GEMM_WEIGHT_GRADIENT, 236, 0, 0},
    {"AccumulateGrad", BUFFERS, "aten::sum", KERNEL_SUM, 14, 4, 4096},
    {"GeluBackward0", BUFFERS, "aten::gelu_backward", KERNEL_GELU_BACKWARD, 84, 0, 0},
    {"AddmmBackward0", VIEWS, "aten::mm", KERNEL_GEMM_INPUT_GRADIENT, 216, 0, 0},
    {"AddmmBackward0", VIEWS, "aten::mm", KERNEL_GEMM_WEIGHT_GRADIENT, 241, 0, 0},
    {"AccumulateGrad", BUFFERS, "aten::sum", KERNEL_SUM, 14, 4, 4096},
    {"NormBackward0", RESHAPE, "aten::norm_backward", KERNEL_NORM_BACKWARD, 54, 0, 0},
    {"AddmmBackward0", VIEWS, "aten::mm", KERNEL_GEMM_INPUT_GRADIENT, 60, 0, 0},
    {"AddmmBackward0", VIEWS, "aten::mm", KERNEL_GEMM_WEIGHT_GRADIENT, 71, 0, 0},
    {"AccumulateGrad", BUFFERS, "aten::sum", KERNEL_SUM, 14, 4, 4096},
    {"AttentionBackward0", VIEWS, "FusedAttention", KERNEL_ATTENTION_BACKWARD, 610, MIB, MIB},
    {"AddmmBackward0", VIEWS, "aten::mm", KERNEL_GEMM_INPUT_GRADIENT, 158, 0, 0},
    {"AddmmBackward0", VIEWS, "aten::mm", KERNEL_GEMM_WEIGHT_GRADIENT, 183, 0, 0},
    {"AccumulateGrad", BUFFERS, "aten::sum", KERNEL_SUM, 14, 4, 4096},
    {"NormBackward0", RESHAPE, "aten::norm_backward", KERNEL_NORM_BACKWARD, 54, 0, 0},
    {0},
};

const operator_info embedding_backward[] = {
    {"EmbeddingBackward0", RESHAPE, "aten::index_add_", KERNEL_SCATTER, 130, 96 * MIB, 0},
    {0},
};

const operator_info parameter_update[] = {
    {"aten::norm", RESHAPE, "aten::sum", KERNEL_SUM, 9, 4, 0},
    {"aten::to", BUFFERS, "aten::copy_", KERNEL_CAST, 7, 0, 0},
    {"aten::fused_adam", BUFFERS, "aten::foreach", KERNEL_ADAM, 68, 0, 0},
    {0},
};
