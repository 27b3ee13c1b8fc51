# Finds what the library links, and lists it in rowtap_dependencies. The build and the installed package both use this.
# The prefixes keep clear of a parent project's names.

find_package(fmt REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(ROWTAP_ISAL REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(ROWTAP_MARIADB REQUIRED IMPORTED_TARGET libmariadb)
pkg_check_modules(ROWTAP_ZSTD REQUIRED IMPORTED_TARGET libzstd)
find_library(ROWTAP_CCTZ cctz REQUIRED)

set(rowtap_dependencies fmt::fmt OpenSSL::SSL Threads::Threads ZLIB::ZLIB PkgConfig::ROWTAP_ISAL
    PkgConfig::ROWTAP_MARIADB PkgConfig::ROWTAP_ZSTD ${ROWTAP_CCTZ})
