find_package(OpenCL QUIET)
if(NOT OpenCL_FOUND)
  message(STATUS "No OpenCL headers or loader, so no OpenCL example")
  return()
endif()

add_executable(opencl-example two_queues.c)
target_link_libraries(opencl-example PRIVATE passtime::timer OpenCL::OpenCL)
