# Builds the library as a part of this project:  cmake -S examples/fetch_content -B build/fetched -DROWTAP_URL=GIT_URL
cmake_minimum_required(VERSION 3.25)
project(follow_server LANGUAGES CXX)

set(ROWTAP_URL "" CACHE STRING "The git URL of rowtap")
set(ROWTAP_TAG main CACHE STRING "Its tag, branch or commit")

include(FetchContent)
FetchContent_Declare(rowtap GIT_REPOSITORY ${ROWTAP_URL} GIT_TAG ${ROWTAP_TAG})
FetchContent_MakeAvailable(rowtap)

add_executable(follow_server ../follow_server.cc)
target_link_libraries(follow_server PRIVATE rowtap::rowtap)
