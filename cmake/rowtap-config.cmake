# What find_package(rowtap) reads. It gives the target rowtap::rowtap.

if(TARGET rowtap::rowtap)
  return()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/rowtap-dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/rowtap-targets.cmake)
foreach(rowtap_dependency IN LISTS rowtap_dependencies)
  target_link_libraries(rowtap::rowtap INTERFACE $<LINK_ONLY:${rowtap_dependency}>)
endforeach()
