# Runs at install time. Copies what `command` loads to `library_folder`, and the licences of those
# libraries to `licence_folder`.
cmake_policy(VERSION 3.16)

# Debian keeps a package's licence in one file, and RPM lists them.
function(find_licences library out_files)
  get_filename_component(name ${library} NAME)
  execute_process(COMMAND dpkg-query --search */${name} OUTPUT_VARIABLE owner ERROR_QUIET)
  if(owner MATCHES "^([^: ]+):")
    file(GLOB files /usr/share/doc/${CMAKE_MATCH_1}/copyright)
  else()
    execute_process(COMMAND rpm --query --licensefiles --file ${library} OUTPUT_VARIABLE listed
                    ERROR_QUIET)
    string(REGEX MATCHALL "/usr/share/[^\n]+" files "${listed}")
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
  file(INSTALL ${real} DESTINATION ${CMAKE_INSTALL_PREFIX}/${library_folder} RENAME ${name})
  find_licences(${real} licences)
  if(NOT licences)
    message(WARNING "No licence found for ${name}; add it before you pass the bundle on")
  endif()
  string(REGEX REPLACE "\\.so.*" "" stem ${name})
  foreach(licence IN LISTS licences)
    install_licence(${licence} ${CMAKE_INSTALL_PREFIX}/${licence_folder}/${stem})
  endforeach()
endforeach()
