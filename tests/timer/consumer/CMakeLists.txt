# A user's C++ project, which scripts/check-timer builds both ways.
cmake_minimum_required(VERSION 3.16)
project(consumer LANGUAGES CXX)

if(TIMER_SOURCE)
  add_subdirectory(${TIMER_SOURCE} timer)
else()
  find_package(passtime-timer 0.1 REQUIRED)
endif()
add_executable(consumer main.cpp)
target_compile_options(consumer PRIVATE -Wall -Wextra -Wpedantic -Werror)
target_link_libraries(consumer PRIVATE passtime::timer)
