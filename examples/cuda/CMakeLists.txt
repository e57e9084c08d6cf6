# A project of its own: cmake -S examples/cuda -B build/cuda && cmake --build build/cuda
cmake_minimum_required(VERSION 3.18)
project(cuda-example LANGUAGES C CUDA)

if(NOT TARGET passtime::timer)
  add_subdirectory(../../timer timer)
endif()

add_executable(cuda-example streams.cu)
target_link_libraries(cuda-example PRIVATE passtime::timer)
