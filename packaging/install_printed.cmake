# Part of the installation's script.

# Writes what the command ARGN prints to `destination`, packed if that ends in .gz.
function(rowtap_install_printed destination)
  cmake_path(ABSOLUTE_PATH destination BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}/")
  set(path "$ENV{DESTDIR}${destination}")
  message(STATUS "Installing: ${path}")
  set(packer)
  if(path MATCHES "\\.gz$")
    set(packer COMMAND gzip -9n)
  endif()
  cmake_path(GET path PARENT_PATH folder)
  file(MAKE_DIRECTORY "${folder}")
  execute_process(COMMAND ${ARGN} ${packer} OUTPUT_FILE "${path}" COMMAND_ERROR_IS_FATAL ANY)
  file(CHMOD "${path}" PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
  set(CMAKE_INSTALL_MANIFEST_FILES ${CMAKE_INSTALL_MANIFEST_FILES} "${destination}" PARENT_SCOPE)
endfunction()
