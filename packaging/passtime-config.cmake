# Gives passtime::passtime, which reads captures, and passtime::timer, which records them.
include(CMakeFindDependencyMacro)
find_dependency(passtime-timer HINTS "${CMAKE_CURRENT_LIST_DIR}/../passtime-timer")
include("${CMAKE_CURRENT_LIST_DIR}/passtime-targets.cmake")
