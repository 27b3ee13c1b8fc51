# Against an installed rowtap:  cmake -S examples -B build/examples && cmake --build build/examples
cmake_minimum_required(VERSION 3.25)
project(rowtap_examples LANGUAGES CXX)

if(NOT TARGET rowtap::rowtap)
  find_package(rowtap 0.1 REQUIRED)
endif()

foreach(example IN ITEMS count_rows follow_server print_events print_snapshot read_file resume)
  add_executable(${example} ${example}.cc)
  target_link_libraries(${example} PRIVATE rowtap::rowtap)
endforeach()

# This one has a connection of its own.
find_package(PkgConfig REQUIRED)
pkg_check_modules(MARIADB REQUIRED IMPORTED_TARGET libmariadb)
target_link_libraries(count_rows PRIVATE PkgConfig::MARIADB)
