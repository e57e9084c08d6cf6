# A project of its own: cmake -S examples/metal -B build/metal && cmake --build build/metal
cmake_minimum_required(VERSION 3.18)
project(metal-example LANGUAGES C OBJC)

if(NOT TARGET passtime::timer)
  add_subdirectory(../../timer timer)
endif()

add_executable(metal-example passes.m)
target_compile_options(metal-example PRIVATE -fobjc-arc)
# A program with no window gets no default device unless it links CoreGraphics.
target_link_libraries(metal-example PRIVATE passtime::timer "-framework Metal"
                      "-framework Foundation" "-framework CoreGraphics")
