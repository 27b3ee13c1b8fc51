cmake_minimum_required(VERSION 3.25)
project(rowtap VERSION 0.1.0 LANGUAGES CXX)

option(ROWTAP_PROGRAM "Build the program and the examples, and not the library alone" ${PROJECT_IS_TOP_LEVEL})
option(ROWTAP_INSTALL "Have cmake --install install the library" ${PROJECT_IS_TOP_LEVEL})
option(ROWTAP_TESTS "Build the unit tests and the test tools" OFF)
option(ROWTAP_FUZZ "Build the libFuzzer targets (needs Clang)" OFF)
option(ROWTAP_WERROR "Treat warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

find_program(CCACHE ccache)
if(CCACHE AND PROJECT_IS_TOP_LEVEL)
  # With a base directory, checkouts in different places share one cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1
      ${CCACHE})
endif()

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers
                    $<$<BOOL:${ROWTAP_WERROR}>:-Werror>)
# With its default budget, GCC stops inlining across the whole program before it has reached the decoder's loops.
add_compile_options($<$<AND:$<CXX_COMPILER_ID:GNU>,$<CONFIG:Release>>:--param=inline-unit-growth=150>)
# GCC 12 then warns falsely of std::string's copies when it links; the compiler's own warnings stay on.
add_link_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overflow;-Wno-stringop-overread>")

include(cmake/rowtap-dependencies.cmake)

# What code inside the project sees; users of the library see include/ alone.
add_library(rowtap_internals INTERFACE)
target_include_directories(rowtap_internals INTERFACE src)
target_link_libraries(rowtap_internals INTERFACE ${rowtap_dependencies})

# The layers of `rowtap run`. The library knows nothing of them, or of what they link.
set(service_layers "^/?src/(admin|canal|cluster|config|inspect|migrate|pipe|relay|service|sink|state|verify|zookeeper)/")
# Relative, since a checkout may itself lie under a folder of such a name.
file(GLOB_RECURSE all_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} src/*.cc)
set(library_sources ${all_sources})
list(FILTER library_sources EXCLUDE REGEX "${service_layers}|^src/cli/[^/]*$")
function(rowtap_add_library name)
  add_library(${name} STATIC ${library_sources})
  target_compile_features(${name} PUBLIC cxx_std_20)
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${name} PRIVATE $<BUILD_INTERFACE:rowtap_internals>)
  # Where GCC 12 optimises before the link, it warns falsely of overlaps in std::string's copies.
  set(is_deferred $<BOOL:$<TARGET_PROPERTY:INTERPROCEDURAL_OPTIMIZATION>>)
  target_compile_options(${name} PRIVATE $<$<AND:$<CXX_COMPILER_ID:GNU>,$<NOT:$<CONFIG:Debug>>,$<NOT:${is_deferred}>>:-Wno-restrict>)
endfunction()
rowtap_add_library(rowtap)
add_library(rowtap::rowtap ALIAS rowtap)
if(ROWTAP_INSTALL)
  include(cmake/install_library.cmake)
endif()

if(ROWTAP_PROGRAM AND NOT ROWTAP_FUZZ)
  pkg_check_modules(SERVICE_LIBRARIES REQUIRED IMPORTED_TARGET cpp-httplib hiredis libpcre2-8 prometheus-cpp-core spdlog
                    sqlite3 tomlplusplus)
  # For its headers; sink/curl_library.h loads it.
  pkg_check_modules(CURL REQUIRED libcurl)
  # The same for sink/kafka/library.h.
  pkg_check_modules(RDKAFKA REQUIRED rdkafka>=2.0)
  find_library(ZOOKEEPER zookeeper_st REQUIRED)
  set(service_sources ${all_sources})
  list(FILTER service_sources INCLUDE REGEX "${service_layers}")
  add_library(rowtap_service STATIC ${service_sources})
  target_compile_definitions(rowtap_service PUBLIC ROWTAP_VERSION="${PROJECT_VERSION}")
  target_link_libraries(rowtap_service PUBLIC rowtap rowtap_internals PkgConfig::SERVICE_LIBRARIES ${ZOOKEEPER}
                        ${CMAKE_DL_LIBS})
  set_source_files_properties(src/sink/curl_library.cc src/sink/http_client.cc PROPERTIES INCLUDE_DIRECTORIES
                              "${CURL_INCLUDE_DIRS}")
  # Asio has fences, of which GCC warns under ThreadSanitizer.
  set_source_files_properties(src/canal/server.cc PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
  file(GLOB kafka_sources src/sink/kafka/*.cc)
  set_source_files_properties(${kafka_sources} PROPERTIES INCLUDE_DIRECTORIES "${RDKAFKA_INCLUDE_DIRS}")

  find_package(CLI11 REQUIRED)
  file(GLOB program_sources CONFIGURE_DEPENDS src/cli/*.cc)
  add_executable(rowtap_program ${program_sources})
  set_target_properties(rowtap_program PROPERTIES OUTPUT_NAME rowtap)
  target_link_libraries(rowtap_program PRIVATE rowtap_service CLI11::CLI11)
  include(cmake/status_page.cmake)
  include(packaging/package.cmake)
  add_subdirectory(examples)
  add_executable(read_values EXCLUDE_FROM_ALL benchmarks/read_values.cc)
  target_link_libraries(read_values PRIVATE rowtap)
  add_executable(drain EXCLUDE_FROM_ALL benchmarks/drain.cc)
  target_link_libraries(drain PRIVATE PkgConfig::ROWTAP_MARIADB)
endif()

if(ROWTAP_TESTS OR ROWTAP_FUZZ)
  enable_testing()
  add_subdirectory(tests)
endif()
