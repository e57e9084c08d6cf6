# A user's project, which the tests build against an installed passtime. They take kernels.c from
# docs/libraries/c.md.
cmake_minimum_required(VERSION 3.16)
project(consumer LANGUAGES C)

find_package(passtime 0.1 REQUIRED)
add_executable(kernels kernels.c)
target_link_libraries(kernels PRIVATE passtime::passtime)
add_executable(timer timer.c)
target_link_libraries(timer PRIVATE passtime::timer)
