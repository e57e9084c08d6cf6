file(GLOB generator_sources CONFIGURE_DEPENDS generate/*.c)
add_executable(generate-nsight ${generator_sources})
target_include_directories(generate-nsight PRIVATE .)
target_link_libraries(generate-nsight PRIVATE PkgConfig::SQLITE)

add_executable(simulate-compare simulate/main.c)
target_link_libraries(simulate-compare PRIVATE passtime_core)

if(TARGET vulkan_device)
  add_executable(timer-cost timer/cost.c)
  target_include_directories(timer-cost PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(timer-cost PRIVATE passtime::timer vulkan_device)

  add_executable(record-cost-vulkan record/vulkan.c)
  target_include_directories(record-cost-vulkan PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(record-cost-vulkan PRIVATE vulkan_device)
endif()

find_package(OpenCL QUIET)
if(OpenCL_FOUND)
  add_executable(record-cost-opencl record/opencl.c)
  target_include_directories(record-cost-opencl PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(record-cost-opencl PRIVATE OpenCL::OpenCL)
endif()
