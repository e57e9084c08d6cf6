cmake_minimum_required(VERSION 3.16)
project(passtime VERSION 0.1.0 LANGUAGES C)

option(PASSTIME_TESTS "Build the C tests (needs cmocka)" OFF)
option(PASSTIME_WERROR "Treat warnings as errors" OFF)
option(PASSTIME_ISAL "Inflate gzip with ISA-L where it is installed; zlib otherwise" ON)
set(PASSTIME_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes)
if(PASSTIME_WERROR)
  add_compile_options(-Werror)
endif()
if(PASSTIME_SANITIZE)
  add_compile_definitions(PTM_SANITIZED)
  add_compile_options(-fsanitize=${PASSTIME_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${PASSTIME_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3>=3.26)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson>=2.12)
pkg_check_modules(CRYPTO REQUIRED IMPORTED_TARGET libcrypto>=1.1)
if(PASSTIME_ISAL)
  pkg_check_modules(ISAL IMPORTED_TARGET libisal)
endif()

# Everything but the command line. The command and the tests link it whole; libpasstime exports
# only what include/passtime declares.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS common/*.c src/*.c)
file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
list(FILTER core_sources EXCLUDE REGEX "/src/cli/[^/]*$")

add_library(passtime_core OBJECT ${core_sources})
target_include_directories(passtime_core PUBLIC include src .)
target_compile_definitions(passtime_core PRIVATE PTM_VERSION="${PROJECT_VERSION}")
target_link_libraries(passtime_core PUBLIC PkgConfig::SQLITE PkgConfig::ZSTD PkgConfig::JANSSON
                      PkgConfig::CRYPTO Threads::Threads m)
if(PASSTIME_ISAL AND ISAL_FOUND)
  target_compile_definitions(passtime_core PRIVATE PTM_HAVE_ISAL)
  target_link_libraries(passtime_core PUBLIC PkgConfig::ISAL)
else()
  pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)
  target_link_libraries(passtime_core PUBLIC PkgConfig::ZLIB)
endif()

add_library(passtime SHARED)
target_link_libraries(passtime PRIVATE passtime_core)
target_include_directories(passtime PUBLIC include)
set_target_properties(passtime PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

add_executable(passtime_command ${cli_sources})
target_link_libraries(passtime_command PRIVATE passtime_core)
set_target_properties(passtime_command PROPERTIES OUTPUT_NAME passtime)

add_subdirectory(bench)
if(PASSTIME_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
