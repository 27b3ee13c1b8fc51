# Builds the status page into the program, as rows of a table that src/admin/status_page.cc includes. They are written
# while configuring, since clang-tidy reads a tree that is not built; a change to a file configures again.
block()
  set(type.html "text/html; charset=utf-8")
  set(type.css "text/css; charset=utf-8")
  set(type.js "text/javascript; charset=utf-8")
  set(type.svg "image/svg+xml")

  set(folder ${PROJECT_SOURCE_DIR}/src/admin/page)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.html ${folder}/*.css ${folder}/*.js ${folder}/*.svg)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(rows "")
  foreach(file IN LISTS files)
    cmake_path(GET file FILENAME name)
    cmake_path(GET file EXTENSION LAST_ONLY extension)
    set(path "/page/${name}")
    if(name STREQUAL "index.html")
      set(path "/")
    endif()
    file(READ ${file} text)
    string(APPEND rows "{\"${path}\", \"${type${extension}}\", R\"page(${text})page\"sv},\n")
  endforeach()

  # This leaves the file alone if it is the same, so that nothing is compiled again.
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/status_page/page_files.inc CONTENT "@rows@" @ONLY)
  set_property(SOURCE ${PROJECT_SOURCE_DIR}/src/admin/status_page.cc APPEND PROPERTY INCLUDE_DIRECTORIES
               ${PROJECT_BINARY_DIR}/status_page)
endblock()
