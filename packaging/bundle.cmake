# Runs at install time. Copies what `command` loads to `library_folder`/passtime, and the licences
# of those libraries to `licence_folder`. The folders count from the prefix.
cmake_policy(VERSION 3.16)
include(${CMAKE_CURRENT_LIST_DIR}/licences.cmake)

foreach(library IN LISTS libraries)
  get_filename_component(name ${library} NAME)
  get_filename_component(real ${library} REALPATH)
  file(INSTALL ${real} DESTINATION ${CMAKE_INSTALL_PREFIX}/${library_folder}/passtime
       RENAME ${name})
endforeach()

# On another machine, the folders where the build found its libraries may be anybody's.
set(root $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX})
file(GLOB binaries ${root}/${command_folder}/passtime ${root}/${library_folder}/libpasstime*.so.*.*
     ${root}/${library_folder}/passtime/libpasstime*.so)
foreach(binary IN LISTS binaries)
  execute_process(COMMAND objdump -p ${binary} OUTPUT_VARIABLE headers)
  if(headers MATCHES "RPATH +([^\n]*(\\$ORIGIN[^:\n]*)[^\n]*)")
    file(RPATH_CHANGE FILE ${binary} OLD_RPATH "${CMAKE_MATCH_1}" NEW_RPATH "${CMAKE_MATCH_2}")
  else()
    file(RPATH_REMOVE FILE ${binary})
  endif()
endforeach()
