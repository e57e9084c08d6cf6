#include "generate/kernels.h"

const kernel_info kernels[KERNEL_COUNT] = {
    [KERNEL_GEMM_FORWARD] =
        {"tensor_core_gemm",
         "void blas::tensor_core_gemm<blas::GemmConfig<bf16, blas::RowMajor, blas::ColumnMajor, "
         "blas::Tile<128, 256, 64>, blas::AddBias> >(blas::Params<blas::GemmConfig<bf16, "
         "blas::RowMajor, blas::ColumnMajor, blas::Tile<128, 256, 64>, blas::AddBias> >)",
         "_ZN4blas16tensor_core_gemmINS_10GemmConfigI4bf16NS_8RowMajorENS_11ColumnMajorENS_"
         "4TileILi128ELi256ELi64EEENS_7AddBiasEEEEEvNS_6ParamsIT_EE",
         168, 512, 384, 196608},
    [KERNEL_GEMM_INPUT_GRADIENT] =
        {"tensor_core_gemm",
         "void blas::tensor_core_gemm<blas::GemmConfig<bf16, blas::RowMajor, blas::RowMajor, "
         "blas::Tile<128, 128, 64>, blas::Identity> >(blas::Params<blas::GemmConfig<bf16, "
         "blas::RowMajor, blas::RowMajor, blas::Tile<128, 128, 64>, blas::Identity> >)",
         "_ZN4blas16tensor_core_gemmINS_10GemmConfigI4bf16NS_8RowMajorES3_NS_"
         "4TileILi128ELi128ELi64EEENS_8IdentityEEEEEvNS_6ParamsIT_EE",
         154, 1024, 256, 98304},
    [KERNEL_GEMM_WEIGHT_GRADIENT] =
        {"tensor_core_gemm",
         "void blas::tensor_core_gemm<blas::GemmConfig<bf16, blas::ColumnMajor, blas::RowMajor, "
         "blas::Tile<256, 128, 32>, blas::Accumulate> >(blas::Params<blas::GemmConfig<bf16, "
         "blas::ColumnMajor, blas::RowMajor, blas::Tile<256, 128, 32>, blas::Accumulate> >)",
         "_ZN4blas16tensor_core_gemmINS_10GemmConfigI4bf16NS_11ColumnMajorENS_8RowMajorENS_"
         "4TileILi256ELi128ELi32EEENS_10AccumulateEEEEEvNS_6ParamsIT_EE",
         232, 256, 384, 147456},
    [KERNEL_ATTENTION_FORWARD] = {"fused_attention_forward",
                                  "void attention::fused_attention_forward<attention::Traits<64, "
                                  "128, 128, bf16>, true>(attention::ForwardParams)",
                                  "_ZN9attention23fused_attention_forwardINS_"
                                  "6TraitsILi64ELi128ELi128E4bf16EELb1EEEvNS_13ForwardParamsE",
                                  184, 1024, 128, 49152},
    [KERNEL_ATTENTION_BACKWARD] = {"fused_attention_backward",
                                   "void attention::fused_attention_backward<attention::Traits<64, "
                                   "64, 128, bf16>, true>(attention::BackwardParams)",
                                   "_ZN9attention24fused_attention_backwardINS_"
                                   "6TraitsILi64ELi64ELi128E4bf16EELb1EEEvNS_14BackwardParamsE",
                                   240, 2048, 256, 81920},
    [KERNEL_ADD] =
        {"vectorized_map_kernel",
         "void nn::ops::vectorized_map_kernel<8, nn::ops::AddFunctor<bf16>, nn::ops::Array<char*, "
         "3> >(int, nn::ops::AddFunctor<bf16>, nn::ops::Array<char*, 3>)",
         "_ZN2nn3ops21vectorized_map_kernelILi8ENS0_10AddFunctorI4bf16EENS0_5ArrayIPcLi3EEEEEviT0_"
         "T1_",
         22, 8192, 128, 0},
    [KERNEL_GELU] =
        {"vectorized_map_kernel",
         "void nn::ops::vectorized_map_kernel<8, nn::ops::GeluFunctor<bf16>, nn::ops::Array<char*, "
         "2> >(int, nn::ops::GeluFunctor<bf16>, nn::ops::Array<char*, 2>)",
         "_ZN2nn3ops21vectorized_map_kernelILi8ENS0_11GeluFunctorI4bf16EENS0_5ArrayIPcLi2EEEEEviT0_"
         "T1_",
         30, 32768, 128, 0},
    [KERNEL_GELU_BACKWARD] = {"vectorized_map_kernel",
                              "void nn::ops::vectorized_map_kernel<8, "
                              "nn::ops::GeluGradFunctor<bf16>, nn::ops::Array<char*, 3> >(int, "
                              "nn::ops::GeluGradFunctor<bf16>, nn::ops::Array<char*, 3>)",
                              "_ZN2nn3ops21vectorized_map_kernelILi8ENS0_"
                              "15GeluGradFunctorI4bf16EENS0_5ArrayIPcLi3EEEEEviT0_T1_",
                              38, 32768, 128, 0},
    [KERNEL_CAST] = {"vectorized_map_kernel",
                     "void nn::ops::vectorized_map_kernel<4, nn::ops::CastFunctor<float, bf16>, "
                     "nn::ops::Array<char*, 2> >(int, nn::ops::CastFunctor<float, bf16>, "
                     "nn::ops::Array<char*, 2>)",
                     "_ZN2nn3ops21vectorized_map_kernelILi4ENS0_11CastFunctorIf4bf16EENS0_"
                     "5ArrayIPcLi2EEEEEviT0_T1_",
                     18, 4096, 128, 0},
    [KERNEL_SUM] = {"block_reduce_kernel",
                    "void nn::ops::block_reduce_kernel<512, nn::ops::SumOp<float> "
                    ">(nn::ops::SumOp<float>, long)",
                    "_ZN2nn3ops19block_reduce_kernelILi512ENS0_5SumOpIfEEEEvT0_l", 32, 64, 512,
                    2048},
    [KERNEL_NORM_FORWARD] =
        {"layer_norm_forward",
         "void nn::ops::layer_norm_forward<bf16, float>(int, float, bf16 const*, bf16*)",
         "_ZN2nn3ops18layer_norm_forwardI4bf16fEEviT0_PKT_PS4_", 40, 8192, 128, 24},
    [KERNEL_NORM_BACKWARD] =
        {"layer_norm_backward",
         "void nn::ops::layer_norm_backward<bf16, float>(int, float const*, bf16 const*, bf16*)",
         "_ZN2nn3ops19layer_norm_backwardI4bf16fEEviPKT0_PKT_PS6_", 56, 8192, 128, 512},
    [KERNEL_GATHER] = {"gather_rows",
                       "void nn::ops::gather_rows<bf16, long>(long const*, bf16 const*, bf16*)",
                       "_ZN2nn3ops11gather_rowsI4bf16lEEvPKT0_PKT_PS6_", 26, 8192, 256, 0},
    [KERNEL_SCATTER] =
        {"scatter_add_rows",
         "void nn::ops::scatter_add_rows<bf16, long>(long const*, bf16 const*, bf16*)",
         "_ZN2nn3ops16scatter_add_rowsI4bf16lEEvPKT0_PKT_PS6_", 34, 8192, 256, 0},
    [KERNEL_LOSS_FORWARD] =
        {"softmax_cross_entropy",
         "void nn::ops::softmax_cross_entropy<float, false>(float const*, long const*, float*)",
         "_ZN2nn3ops21softmax_cross_entropyIfLb0EEEvPKT_PKlPS2_", 44, 8192, 1024, 128},
    [KERNEL_LOSS_BACKWARD] =
        {"softmax_cross_entropy",
         "void nn::ops::softmax_cross_entropy<float, true>(float const*, long const*, float*)",
         "_ZN2nn3ops21softmax_cross_entropyIfLb1EEEvPKT_PKlPS2_", 48, 8192, 1024, 128},
    [KERNEL_ADAM] =
        {"multi_tensor_kernel",
         "void nn::ops::multi_tensor_kernel<nn::ops::TensorList<4>, nn::ops::AdamUpdate<float> "
         ">(nn::ops::TensorList<4>, nn::ops::AdamUpdate<float>, float)",
         "_ZN2nn3ops19multi_tensor_kernelINS0_10TensorListILi4EEENS0_10AdamUpdateIfEEEEvT_T0_f", 64,
         320, 512, 0},
    [KERNEL_ALL_REDUCE] = {"ncclKernel_AllReduce_Sum_bf16_Ring",
                           "ncclKernel_AllReduce_Sum_bf16_Ring(ncclWorkList*)",
                           "_Z34ncclKernel_AllReduce_Sum_bf16_RingP12ncclWorkList", 96, 24, 544,
                           81920},
};
