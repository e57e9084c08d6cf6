# Runs at install time. Copies what `command` loads to `library_folder`/passtime, and the licences
# of those libraries to `licence_folder`. The folders count from the prefix.
cmake_policy(VERSION 3.16)
if(POLICY CMP0207)
  cmake_policy(SET CMP0207 NEW)
endif()

# A conda environment describes each package in a file, which says where it was unpacked.
function(find_conda_licences library out_files)
  get_filename_component(folder ${library} DIRECTORY)
  get_filename_component(name ${library} NAME)
  file(GLOB packages ${folder}/../conda-meta/*.json)
  foreach(package IN LISTS packages)
    file(READ ${package} text)
    string(FIND "${text}" "\"lib/${name}\"" at)
    if(at GREATER -1 AND text MATCHES "\"extracted_package_dir\": *\"([^\"]+)")
      file(GLOB_RECURSE files ${CMAKE_MATCH_1}/info/licenses/*)
    endif()
  endforeach()
  set(${out_files} ${files} PARENT_SCOPE)
endfunction()

function(find_debian_licences library out_files)
  get_filename_component(name ${library} NAME)
  execute_process(COMMAND dpkg-query --search */${name} OUTPUT_VARIABLE owner ERROR_QUIET)
  if(owner MATCHES "^([^: ]+):")
    file(GLOB files /usr/share/doc/${CMAKE_MATCH_1}/copyright)
  endif()
  set(${out_files} ${files} PARENT_SCOPE)
endfunction()

# Debian's files refer to the common licences, and do not repeat them.
function(install_licence file folder)
  file(STRINGS ${file} mentions REGEX "/usr/share/common-licenses/")
  string(REGEX MATCHALL "/usr/share/common-licenses/[-.A-Za-z0-9]*[A-Za-z0-9]" common "${mentions}")
  foreach(path IN LISTS file common)
    get_filename_component(path ${path} REALPATH)
    file(INSTALL ${path} DESTINATION ${folder})
  endforeach()
endfunction()

file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${command} RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld(-linux|64)" "^lib(c|m|dl|pthread|rt|resolv)\\.so")
foreach(library IN LISTS libraries)
  get_filename_component(name ${library} NAME)
  get_filename_component(real ${library} REALPATH)
  file(INSTALL ${real} DESTINATION ${CMAKE_INSTALL_PREFIX}/${library_folder}/passtime
       RENAME ${name})
  find_conda_licences(${real} licences)
  if(NOT licences)
    find_debian_licences(${real} licences)
  endif()
  if(NOT licences AND NOT name MATCHES "^libsqlite3") # which is in the public domain
    message(WARNING "No licence found for ${name}; add it before you pass the bundle on")
  endif()
  string(REGEX REPLACE "\\.so.*" "" stem ${name})
  foreach(licence IN LISTS licences)
    install_licence(${licence} ${CMAKE_INSTALL_PREFIX}/${licence_folder}/${stem})
  endforeach()
endforeach()

# On another machine, the folders where the build found its libraries may be anybody's.
file(GLOB binaries ${CMAKE_INSTALL_PREFIX}/${command_folder}/passtime
     ${CMAKE_INSTALL_PREFIX}/${library_folder}/libpasstime*.so.*.*
     ${CMAKE_INSTALL_PREFIX}/${library_folder}/passtime/libpasstime*.so)
foreach(binary IN LISTS binaries)
  execute_process(COMMAND objdump -p ${binary} OUTPUT_VARIABLE headers)
  if(headers MATCHES "RPATH +([^\n]*(\\$ORIGIN[^:\n]*)[^\n]*)")
    file(RPATH_CHANGE FILE ${binary} OLD_RPATH "${CMAKE_MATCH_1}" NEW_RPATH "${CMAKE_MATCH_2}")
  else()
    file(RPATH_REMOVE FILE ${binary})
  endif()
endforeach()
