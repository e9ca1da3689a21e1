# The zip for Windows; or the tarball and the .deb, which scripts/package builds for glibc 2.28.
if(WIN32)
  install(FILES LICENSE DESTINATION . RENAME LICENSE.txt)
  install(FILES README.md DESTINATION .)
  install(DIRECTORY docs ${GPUGAUGE_SOURCES}/licences DESTINATION .)
  set(CPACK_GENERATOR ZIP)
  set(CPACK_PACKAGE_FILE_NAME gpugauge-${PROJECT_VERSION}-windows-x86_64)
  include(CPack)
  return()
endif()

install(FILES LICENSE TYPE DOC RENAME copyright)
install(FILES README.md ${GPUGAUGE_NOTICES} TYPE DOC OPTIONAL)
install(DIRECTORY docs TYPE DOC OPTIONAL)
install(FILES examples/heat.cu DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples OPTIONAL)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_FILE_NAME gpugauge-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The gpugauge project")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Names each GPU, measures its memory, host link, compute and tensor cores,
and says why a figure misses the datasheet. It needs only the driver.")
if(NOT CPACK_DEBIAN_PACKAGE_DEPENDS)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()
include(CPack)
