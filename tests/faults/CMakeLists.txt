# Programs that tests/cli/test_faults*.py run under injected faults. The injector needs glibc.
include(CheckSymbolExists)
check_symbol_exists(__GLIBC__ features.h HAS_GLIBC)
if(NOT HAS_GLIBC)
  return()
endif()

add_library(fault_injector OBJECT inject.c serve.c)
# malloc() is called before a sanitizer has started, and must make a tail call.
target_compile_options(fault_injector PRIVATE -O2 -fno-sanitize=all -fno-builtin -U_FORTIFY_SOURCE)
target_link_options(fault_injector INTERFACE -Wl,--wrap=main -rdynamic)
target_link_libraries(fault_injector PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

# The command's own objects, with nothing compiled otherwise.
add_executable(faulty-command $<TARGET_OBJECTS:passtime_command>)
target_link_libraries(faulty-command PRIVATE fault_injector passtime_core)

add_executable(faulty-library library_program.c)
target_link_libraries(faulty-library PRIVATE fault_injector passtime_core)

add_executable(faulty-timer timer_program.c)
target_link_libraries(faulty-timer PRIVATE fault_injector timer_support)

# Linked, since glibc aborts where it has no memory for the thread-locals of a library loaded later.
if(TARGET passtime-record)
  add_executable(faulty-recorded recorded_program.c)
  target_link_libraries(faulty-recorded PRIVATE fault_injector -Wl,--no-as-needed
                        $<TARGET_FILE:passtime-record>)
  add_dependencies(faulty-recorded passtime-record)
endif()
