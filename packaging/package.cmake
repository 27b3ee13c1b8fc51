# What is installed with the program, and the Debian package.

include(GNUInstallDirs)

install(TARGETS rowtap_program COMPONENT program)
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT program)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT program)
install(FILES packaging/rowtap.toml packaging/alerts.yml DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples COMPONENT program)

# Installs what `rowtap ARGUMENTS` prints, so that it describes the very program beside it.
install(SCRIPT packaging/install_printed.cmake COMPONENT program)
function(install_printed destination arguments)
  install(CODE "rowtap_install_printed([[${destination}]] [[$<TARGET_FILE:rowtap_program>]] ${arguments})"
          COMPONENT program)
endfunction()
install_printed(${CMAKE_INSTALL_MANDIR}/man1/rowtap.1.gz manual)
install_printed(${CMAKE_INSTALL_DATADIR}/bash-completion/completions/rowtap "completion bash")
install_printed(${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions/_rowtap "completion zsh")
install_printed(${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d/rowtap.fish "completion fish")

# These are for the package alone: `cmake --install` must not write over /etc, or leave a unit without its user.
set(package_only COMPONENT debian EXCLUDE_FROM_ALL)
install(FILES packaging/rowtap.toml DESTINATION /etc/rowtap PERMISSIONS OWNER_READ OWNER_WRITE ${package_only})
install(FILES packaging/rowtap.service DESTINATION /lib/systemd/system ${package_only})
install(FILES packaging/debian/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR} ${package_only})

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};rowtap;program;/" "${PROJECT_BINARY_DIR};rowtap;debian;/")
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/open_folders.cmake)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "The rowtap project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "exact row changes from MySQL and MariaDB binlogs")
set(CPACK_PACKAGE_DESCRIPTION "rowtap follows a server as a replica, or reads binlog files, and delivers
every committed row change to Redis, Kafka, Elasticsearch, OpenSearch, HTTP,
files or Canal's clients. It also decodes, summarises and reverses binlogs.

The service is installed, but neither enabled nor started.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What dpkg-shlibdeps can't see: the libraries that sinks load, time zones, authorities for TLS, and useradd. It does
# find libmariadb3, which holds the authentication plugins, and libc6, which holds iconv's character sets.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libcurl4, librdkafka1 (>= 2.0), tzdata, ca-certificates, passwd")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_LIST_DIR}/debian/)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
