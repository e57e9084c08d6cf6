# What `make gpu-check` runs. A project of its own, which needs none of the command's libraries.
cmake_minimum_required(VERSION 3.18)
project(passtime-gpu-check LANGUAGES C CUDA)

get_filename_component(root ${PROJECT_SOURCE_DIR}/../.. ABSOLUTE)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
find_package(Threads REQUIRED)
add_subdirectory(${root}/timer timer)
add_subdirectory(${root}/examples/cuda cuda)
add_subdirectory(${root}/examples/vulkan vulkan)

add_library(conformance STATIC cmocka.c ${root}/tests/timer/conformance.c)
target_include_directories(conformance PUBLIC . ${root})
target_link_libraries(conformance PUBLIC passtime::timer Threads::Threads)

add_executable(check-cuda check_cuda.cu)
set_target_properties(check-cuda PROPERTIES CUDA_STANDARD 17)
target_link_libraries(check-cuda PRIVATE conformance)

if(TARGET vulkan_device)
  add_executable(check-vulkan ${root}/tests/timer/test_vulkan.c)
  target_link_libraries(check-vulkan PRIVATE conformance vulkan_device)
endif()
