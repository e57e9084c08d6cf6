# OpenCL on a real driver, CUDA on a fake one, and Metal on Objective-C doubles.
find_package(OpenCL REQUIRED)
add_timer_test(opencl)
target_link_libraries(test_timer_opencl PRIVATE OpenCL::OpenCL)

# The test links to it, so the timer finds this libcuda.so.1 already loaded.
add_library(fake_cuda SHARED cuda/fake_driver.c)
set_target_properties(fake_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fake_cuda)
target_include_directories(fake_cuda PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(fake_cuda PRIVATE Threads::Threads)
add_timer_test(cuda)
# An RPATH, unlike a RUNPATH, comes before a real driver in LD_LIBRARY_PATH.
target_link_libraries(test_timer_cuda PRIVATE fake_cuda -Wl,--wrap=ptm_host_ns,--disable-new-dtags)

# The C compiler builds the doubles too, so that they get its warnings and sanitizers.
set_source_files_properties(metal/doubles.m PROPERTIES LANGUAGE C
                            COMPILE_OPTIONS "-xobjective-c;-std=gnu11")
add_timer_test(metal metal/doubles.m ${PROJECT_SOURCE_DIR}/timer/metal.c)
target_link_libraries(test_timer_metal PRIVATE objc)
